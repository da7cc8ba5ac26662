import { RunError } from "../core/errors.js";
import { listSome } from "../core/text.js";
import type { SuiteFile } from "./read.js";

export function lacksTarget({ suite }: SuiteFile): boolean {
  return suite.target.isImplied === true && suite.target.servers === undefined;
}

/** The only one of `servers`. `fix` says how to add one, where the caller gets them from. */
export function onlyServer<Server extends { name: string }>(servers: readonly Server[], fix: string): Server {
  const [only, second] = servers;
  if (only && !second) return only;
  if (!only) {
    const message = "The suite has no target, and no server is configured.";
    throw new RunError({ code: "SERVER_BINDING_MISSING", category: "setup", message, fix });
  }
  const names = servers.map(({ name }) => name);
  throw new RunError({
    code: "TARGET_REQUIRED",
    category: "usage",
    message: `The suite has no target, and there are several servers: ${listSome(names, 20)}.`,
    fix: `Name those that it tests in the suite, as in "target: { servers: [{ name: ${only.name} }] }".`,
  });
}

/** A suite that leaves out `target` tests the only one of the servers called `names`. */
export function withOnlyServer(file: SuiteFile, names: readonly string[], fix: string): SuiteFile {
  if (!lacksTarget(file)) return file;
  const server = onlyServer(
    names.map((name) => ({ name })),
    fix,
  );
  return { ...file, suite: { ...file.suite, target: { isImplied: true, servers: [server] } } };
}
