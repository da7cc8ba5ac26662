// Apart from the public functions, whose types must not lead to the engine's.
import type { OpenLeases } from "../core/hosted.js";
import { type Plan, planRun } from "../engine/index.js";
import type { RunSuiteFileOptions } from "../options/settings.js";
import { withOnlyServer } from "../suite/only-server.js";
import { readSuite } from "../suite/read.js";

/** The hub's client loads only in a run that uses it. */
export const openLeases: OpenLeases = async (hub, options) =>
  new (await import("../cloud/leases.js")).HubLeases(hub, options);

export function planFile(sourceText: string, options: RunSuiteFileOptions): Plan {
  const file = readSuite(sourceText, options?.file);
  const fix = "Pass { servers: { name: { config: { command, args } } } }.";
  return planRun(
    withOnlyServer(file, Object.keys(options?.servers ?? {}), fix),
    options,
    "library",
    openLeases,
  );
}
