import { deepStrictEqual } from "node:assert";
import { obeying, playing, startStandIn } from "./stand-in.mjs";

const ids = (items) => items.map(({ id }) => id);
const selecting = (cases) => ids(cases).flatMap((id) => ["--case", id]);
const resetting = ({ writes }) => (writes ? ["--before-each", "sh reset.sh"] : []);
const listed = (names) => names.join(", ") || "none";

function exits(done, ...codes) {
  if (!codes.includes(done.code))
    throw new Error(`Exit ${done.code}, not ${codes.join(" or ")}. See ${done.log}`);
  return done;
}

function finds(done, actual, expected) {
  deepStrictEqual(actual, expected, `Found ${listed(actual)}; expected ${listed(expected)}. See ${done.log}`);
  exits(done, expected.length > 0 ? 1 : 0);
}

/** Runs the command with a stand-in as its model. */
async function withStandIn(script, work, name, args) {
  const api = await startStandIn(script);
  const flags = ["--model", "anthropic/claude-haiku-4.5", "--iterations", "1"];
  return work.run(name, [...args, ...flags], api.env).finally(api.close);
}

async function doctor({ name }, work) {
  const report = exits(await work.run("doctor", ["server", "doctor", "--server", name]), 0).json();
  deepStrictEqual(report.findings, []);
  return `ready, ${report.tools.length} tools, ${report.toolTokens.total} tokens`;
}

async function diff({ name, expect }, work) {
  const server = ["--server", name];
  exits(await work.run("previous", ["server", "export", ...server], { SERVER_BIN: work.previous }), 0);
  exits(await work.run("current", ["server", "export", ...server]), 0);
  const again = ["server", "diff", "--baseline", "current.json", "--fail-on", "any", ...server];
  exits(await work.run("drift", again), 0);
  const done = await work.run("diff", [
    "server",
    "diff",
    "--left",
    "previous.json",
    "--right",
    "current.json",
  ]);
  const { changes } = done.json();
  const fails = ({ classification }) => ["breaking", "undecided"].includes(classification);
  const breaking = changes
    .filter(fails)
    .flatMap(({ entityId, changeType, fieldChanges }) =>
      changeType === "modified"
        ? fieldChanges.filter(fails).map(({ field }) => `${entityId}.${field}`)
        : entityId,
    );
  finds(done, breaking, expect.breaking);
  return `breaking: ${listed(breaking)}`;
}

async function conforms(work, name, target, expected) {
  const done = await work.run(name, ["protocol", "conformance", ...target]);
  const having = (status) => ids(done.json().checks.filter((check) => check.status === status));
  finds(done, having("failed"), expected);
  return `${having("passed").length} checks passed; failed: ${listed(expected)}`;
}

async function init({ name, madeUp }, work) {
  exits(await work.run("init", ["init", "starter.yaml", "--name", name]), 0);
  const { cases } = work.readYaml("starter.yaml");
  const done = await withStandIn(obeying(cases, madeUp), work, "starter", ["test", "starter.yaml"]);
  return `its ${exits(done, 0).json().summary.passed} enabled cases pass as written, on the stand-in`;
}

async function direct(example, work, name = "direct", target = []) {
  const args = ["test", "suite.yaml", ...selecting(example.direct), ...resetting(example), ...target];
  return `${exits(await work.run(name, args), 0).json().summary.passed} cases without a model pass`;
}

async function http(example, work) {
  const { conformanceOverHttp } = example.expect;
  work.reset();
  return work.serving(async (target) => {
    const cases = await direct(example, work, "direct-http", target);
    if (!conformanceOverHttp) return cases;
    return `${cases}; ${await conforms(work, "conformance-http", target, conformanceOverHttp)}`;
  });
}

async function mutate(example, work) {
  const done = await work.run("mutate", [
    "mutate",
    "suite.yaml",
    ...selecting(example.direct),
    ...resetting(example),
  ]);
  const { caught, total } = exits(done, 0).json().summary;
  return `the cases without a model catch ${caught} of ${total} breakages`;
}

async function standIn(example, work) {
  const args = ["test", "suite.yaml", ...selecting(example.prompted), ...resetting(example)];
  exits(await withStandIn(playing(example, "right"), work, "right", args), 0);
  const wrong = await withStandIn(playing(example, "wrong"), work, "wrong", args);
  // A case that was not measured is informational, and proves nothing.
  const failed = wrong
    .json()
    .cases.filter(({ passed, classification }) => !passed && classification !== "informational");
  finds(wrong, ids(failed), ids(example.prompted));
  return `${failed.length} prompt cases pass on the right calls, and each fails on a wrong one`;
}

async function model(example, work, flags) {
  const done = await work.run("model", ["test", "suite.yaml", ...resetting(example), ...flags]);
  const { summary, cases } = exits(done, 0, 1).json();
  const tally = `${summary.passed} of ${summary.total} cases pass`;
  if (done.code === 0) return tally;
  throw new Error(`${tally}; not ${listed(ids(cases.filter(({ passed }) => !passed)))}. See ${done.log}`);
}

/** Each step returns what it found, or throws if that is not what was expected. */
export function stepsFor(example, work, modelFlags) {
  return {
    doctor: () => doctor(example, work),
    diff: () => diff(example, work),
    conformance: () => conforms(work, "conformance", ["--server", example.name], example.expect.conformance),
    init: () => init(example, work),
    test: () => direct(example, work),
    ...(example.http && { http: () => http(example, work) }),
    mutate: () => mutate(example, work),
    "stand-in": () => standIn(example, work),
    ...(modelFlags && { model: () => model(example, work, modelFlags) }),
  };
}
