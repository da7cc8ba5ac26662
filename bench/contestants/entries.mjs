// How each contestant is started and how its passes are read. Without `atOnce`, a peer is at its defaults.
import { join } from "node:path";
import { stringify } from "yaml";
import { PEERS } from "../harness/peers.mjs";
import { MODEL } from "../stand-ins/script.mjs";

const labelOf = (name, atOnce) => (atOnce ? `${name}, ${atOnce} at once` : name);

function caseOf({ id, calls, prompt, expected }, direct) {
  const toolName = calls.at(-1).name;
  if (direct) {
    const step = {
      id: "call",
      kind: "toolCall",
      serverName: "inventory",
      toolName,
      arguments: calls[0].arguments,
    };
    return { id, title: id, steps: [step], assertions: [{ type: "toolResultContains", needle: expected }] };
  }
  const assertions = [
    { type: "toolCalledAtLeastOnce", toolName },
    { type: "responseContains", needle: expected },
  ];
  return { id, title: id, steps: [{ id: "ask", kind: "prompt", prompt }], assertions };
}

export function suiteOf({ cases, iterations, direct }, defaults) {
  return stringify({
    schemaVersion: "2",
    mode: "agentWorkflow",
    reportingMode: "standard",
    suite: { id: "bench", name: "Benchmark" },
    target: { servers: [{ name: "inventory" }] },
    defaults: { model: `anthropic/${MODEL}`, iterations, passThreshold: 1, validity: {}, ...defaults },
    cases: cases.map((each) => caseOf(each, direct)),
  });
}

/** A script of this folder, which reads `input.json` and prints `{passes}`. */
function script(label, file, inputOf, env) {
  return {
    label,
    prepare({ job, server, product, write }) {
      write("input.json", { server, model: MODEL, ...inputOf(job, product) });
      return { args: [join(import.meta.dirname, file)], env };
    },
    read: JSON.parse,
  };
}

/** The command on the suite that `sourceOf(job, write)` gives. `env` is added to its server's config. */
export function commandOn(label, sourceOf, { flags = [], env } = {}) {
  return {
    label,
    prepare({ job, server, product, write }) {
      write(".mcp.json", { mcpServers: { inventory: { ...server, env } } });
      const suite = write("suite.yaml", sourceOf(job, write));
      return { args: [join(product, "dist/cli.js"), "test", suite, ...flags], exit: job.failing ? 1 : 0 };
    },
    read(stdout) {
      const { metadata, run } = JSON.parse(stdout);
      const iterations = metadata.cases.flatMap((each) => each.iterations);
      return {
        passes: iterations.filter((iteration) => iteration.taskVerdict === "passed").length,
        discarded: flags.includes("--concurrency") ? undefined : run.scheduling.discarded.calls,
        transcripts: iterations.map((iteration) => iteration.transcript),
      };
    },
  };
}

export function command(...flags) {
  return commandOn(["mcp-verdict test", ...flags].join(" "), (job) => suiteOf(job), { flags });
}

/** With `defaults.isolation`. A server that is told its lane gets as many lanes as help. */
export function isolatedCommand(isolation, defaults) {
  const label = `mcp-verdict test, isolation: ${stringify(isolation, { collectionStyle: "flow" }).trim()}`;
  const env = isolation === "independent" ? undefined : { LANE: `\${MCP_VERDICT_LANE}` };
  return commandOn(label, (job) => suiteOf(job, { isolation, ...defaults }), { env });
}

/** Starts a server for each iteration, lists its tools and stops it. */
export function serversAlone() {
  const inputOf = ({ cases, iterations }) => ({ count: cases.length * iterations });
  const plan = { modelCalls: 0, toolCalls: 0, writes: 0 };
  return { ...script("Starting the servers alone", "starter.mjs", inputOf), plan };
}

export function library(atOnce) {
  const inputOf = (job, product) => ({ suite: suiteOf(job), entry: join(product, "dist/index.js"), atOnce });
  return script(labelOf("runSuiteFile", atOnce), "library.mjs", inputOf);
}

export function bare(atOnce) {
  return script(labelOf("Bare script", atOnce), "bare.mjs", (job) => ({ job, atOnce }));
}

export function mcpjam(atOnce) {
  const { name, version, home } = PEERS.mcpjam;
  const inputOf = (job) => ({ job, atOnce, entry: join(home, "dist/index.js") });
  const env = { DO_NOT_TRACK: "1", MCPJAM_TELEMETRY_DISABLED: "1" };
  return { ...script(labelOf(`${name} ${version}`, atOnce), "mcpjam.mjs", inputOf, env), peer: true };
}

const PROMPTFOO_OFF = ["TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION", "REDTEAM_REMOTE_GENERATION"];

export function promptfoo(atOnce) {
  const { name, version, home } = PEERS.promptfoo;
  return {
    label: labelOf(`${name} ${version}`, atOnce),
    peer: true,
    prepare({ job, server, write }) {
      const mcp = { enabled: true, server: { name: "inventory", ...server } };
      const config = write("promptfooconfig.json", {
        prompts: ["{{prompt}}"],
        providers: [{ id: `anthropic:messages:${MODEL}`, config: { mcp } }],
        tests: job.cases.map(({ prompt, expected }) => ({
          vars: { prompt },
          assert: [{ type: "contains", value: expected }],
        })),
      });
      const args = ["eval", "-c", config, "--repeat", `${job.iterations}`, "--no-cache", "--no-share"];
      const fastest = ["-j", `${atOnce}`, "--no-write", "--no-table", "--no-progress-bar"];
      const off = atOnce ? [...PROMPTFOO_OFF, "DEBUG_LOG", "ERROR_LOG"] : PROMPTFOO_OFF;
      return {
        args: [join(home, "dist/src/entrypoint.js"), ...args, ...(atOnce ? fastest : [])],
        env: Object.fromEntries(off.map((feature) => [`PROMPTFOO_DISABLE_${feature}`, "1"])),
      };
    },
    read: (stdout) => ({ passes: Number(/([\d,]+) passed/.exec(stdout)?.[1].replaceAll(",", "")) }),
  };
}
