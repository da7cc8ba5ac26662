import { usageError } from "../../core/errors.js";
import { pathBesideSuite } from "../../core/suite-folder.js";
import { advised } from "../../options/advice.js";
import type { Settings } from "../../options/settings.js";
import { stateStepsOf } from "../../suite/state-steps.js";
import type { ResolvedSuite } from "../../suite/types.js";

interface SuiteRun {
  suite: ResolvedSuite;
  settings: Settings;
}

export interface PlannedFixture {
  /** As the suite writes it. */
  name: string;
  path: string;
}

export function fixtureOf({ isolation }: ResolvedSuite["defaults"]): string | undefined {
  return typeof isolation === "object" ? isolation.fixture : undefined;
}

/** The shell commands that a run gives a lane's variables. */
export function commandsOf({ suite: { enabledCases }, settings }: SuiteRun): string[] {
  const steps = enabledCases.flatMap((each) => Object.values(stateStepsOf(each) ?? {}).flat());
  const commands: unknown[] = [settings.beforeEach, settings.afterEach];
  return [...commands, ...steps.map((step) => "run" in step && step.run)].filter(
    (each) => typeof each === "string",
  );
}

function checkReset({ suite: { defaults, enabledCases }, settings }: SuiteRun): void {
  if (typeof defaults.isolation !== "object" || defaults.isolation.reset !== "setup") return;
  const hasCalls = [defaults, ...enabledCases].some(
    ({ setup, teardown }) => setup?.length || teardown?.length,
  );
  if (hasCalls || settings.beforeEach || settings.afterEach || settings.restartServer) return;
  const cause =
    'defaults.isolation has "reset: setup", and the suite has no setup or teardown, so nothing would reset a lane.';
  throw usageError(
    advised(`${cause} Add defaults.setup, or remove "reset".`, settings.audience, {
      option: "beforeEach",
      say: "A hook in {} counts too.",
    }),
  );
}

/** Refuses an isolation that could not do what it says, and finds its fixture. */
export function planIsolation(run: SuiteRun): PlannedFixture | undefined {
  checkReset(run);
  const name = fixtureOf(run.suite.defaults);
  if (name === undefined) return undefined;
  const { audience, file } = run.settings;
  if (audience === "hub")
    throw usageError(
      "A hosted run cannot use defaults.isolation.fixture: a hub has only the suite file, and starts no server.",
      "Run the suite with `mcp-verdict test`, or prepare the state with setup calls.",
    );
  if (file === undefined)
    throw usageError(
      "defaults.isolation.fixture lies in the suite's folder, and this suite has no file.",
      "Give its path as the file option.",
    );
  return { name, path: pathBesideSuite(file, name, `the fixture ${name}`) };
}
