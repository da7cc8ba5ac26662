import { path } from "../../../cloud/client.js";
import { projectPrices } from "../../../cloud/wire/leases.js";
import type { Price } from "../../../core/model.js";
import {
  type CloudFlags,
  connectToNamedProject,
  connectToProject,
  projectRef,
} from "../../cloud/connection.js";
import { table } from "../../cloud/table.js";
import { show } from "../../output.js";
import { readPrices } from "../../run/price-file.js";

export { cloudExitCode as exitCodeOfError } from "../../cloud/connection.js";

/** Shows the project's prices, after replacing them with those given. */
async function exchange(flags: CloudFlags, given?: Record<string, Price>): Promise<number> {
  const { client, project } = await (given ? connectToNamedProject : connectToProject)(flags);
  const route = path`/projects/${project.id}/prices`;
  const request = { body: given && { prices: given }, retry: true };
  const { prices } = await client.send(given ? "PUT" : "GET", route, projectPrices, request);
  const rows = Object.entries(prices).map(([model, { input, output }]) => [model, `$${input}`, `$${output}`]);
  const none = `The project ${project.name} uses the built-in prices only.`;
  return show(
    flags,
    { project: projectRef(project), prices },
    table(["MODEL", "1M IN", "1M OUT"], rows, none),
  );
}

export function list(flags: CloudFlags): Promise<number> {
  return exchange(flags);
}

export async function set(flags: CloudFlags, [file = ""]: string[]): Promise<number> {
  return exchange(flags, await readPrices(file));
}
