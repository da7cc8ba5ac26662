// Started by ../real-model.sh, with the cache folder and the folder of the weights.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  assertMeasured,
  assertNotMeasured,
  behaviourOf,
  entriesOf,
  install,
  iterationsOf,
} from "./product.mjs";
import {
  CONTEXT_TOKENS,
  startLiteLlm,
  startLlamaCpp,
  startOllama,
  startProxy,
  stopModelServers,
} from "./servers.mjs";

const KEY = "sk-real-model-script";
const CHAT = "/v1/chat/completions";
const STARTER = ".mcpjam/evals/notes.yaml";
const READS_NOTE = "c_reads_a_note";
const OUTPUT_TOKENS = 20;
const CUT_REPLY = /cut short/;
const CUT_PROMPT = /exceeds the (available )?context|dropped the rest/;

const [cache, weights] = process.argv.slice(2);
const work = join(cache, "run");
const project = join(work, "project");
rmSync(work, { recursive: true, force: true });
mkdirSync(work);

const mcpVerdict = install(project);
const ollama = await startOllama(cache, work, weights);
const llama = await startLlamaCpp(cache, work, ollama.gguf);
const chatOnly = await startProxy(llama.url, [CHAT]);
const nameless = await startProxy(llama.url, [CHAT, "/v1/responses"]);
const liteLlm = await startLiteLlm(cache, work, KEY, {
  llama: { model: "openai/small", api_base: `${llama.url}/v1`, api_key: KEY },
  ollama: { model: "ollama_chat/small", api_base: ollama.url },
  strict: { model: "ollama_chat/small", api_base: ollama.url, extra_body: { truncate: false, shift: false } },
});

const direct = { model: "ollama/small", env: { OLLAMA_BASE_URL: ollama.url } };
const gateway = ({ url }, name) => ({
  model: `openai/${name}`,
  env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: KEY },
});
// llama.cpp answers to any name, and one of OpenAI's makes the product try the Responses API first.
const ROUTES = {
  Ollama: direct,
  "Ollama as openai/…": gateway(ollama, "small"),
  "LiteLLM before Ollama, told not to cut": gateway(liteLlm, "strict"),
  "llama.cpp": gateway(llama, "small"),
  "llama.cpp behind a proxy that hides its name": gateway(nameless, "gpt-4o"),
  "llama.cpp behind a gateway with only Chat Completions": gateway(chatOnly, "gpt-4o"),
  "LiteLLM before llama.cpp": gateway(liteLlm, "llama"),
};

function test(suite, { model, env }, ...flags) {
  const common = ["--model", model, "--iterations", "1", "--iteration-timeout", "600000", "--transcripts"];
  return mcpVerdict(["test", suite, ...common, ...flags], env);
}

function rewrite(from, to, change) {
  writeFileSync(join(project, to), change(readFileSync(join(project, from), "utf8")));
}

async function check(title, body) {
  const started = performance.now();
  try {
    const note = await body();
    console.log(
      `ok    ${title}${note ? `: ${note}` : ""} (${Math.round((performance.now() - started) / 1000)} s)`,
    );
  } catch (error) {
    console.log(`FAIL  ${title}\n${error.message}`);
    process.exitCode = 1;
  }
}

/** The model asked the live server for a note, answered after the result, and was graded for it. */
function assertReadsNote({ report }) {
  const [iteration] = report.metadata.cases.find(({ caseId }) => caseId === READS_NOTE).iterations;
  const call = entriesOf(iteration, "call").find(({ toolName }) => toolName === "read_note");
  assert.ok(call, `read_note was not called: ${JSON.stringify(iteration.transcript)}`);
  assert.match(call.outcome.result.content[0].text, /oat milk/);
  assert.equal(iteration.transcript.at(-1).kind, "reply");
  assert.equal(iteration.taskVerdict, "passed");
}

await check("quick start", async () => {
  assert.equal((await mcpVerdict(["init", "--model", direct.model])).exitCode, 0);
  const run = await mcpVerdict(["test", ".mcpjam/evals", "--transcripts"], direct.env);
  return assertMeasured(run);
});

const recorded = {};
async function record(suite) {
  const run = await test(suite, direct, "--record", `${suite}.recording`);
  recorded[suite] = run;
  return assertMeasured(run);
}

await check("example suite, recorded", () => record("notes.yaml"));

await check("judge, recorded", async () => {
  rewrite(STARTER, "judged.yaml", (text) => text.replace(/^defaults:\n/m, "$&  judge: { role: gating }\n"));
  await record("judged.yaml");
  const grades = iterationsOf(recorded["judged.yaml"].report).map(({ scores }) =>
    scores.find(({ scorerId }) => scorerId === "judge"),
  );
  for (const { status, value, passed } of grades)
    assert.deepEqual([status, passed], ["scored", value >= 0.7]);
  return `scores ${grades.map(({ value }) => value).join(", ")}`;
});

/** Runs one case that any whole reply passes, with a prompt that is `padding` tokens longer. */
function askPadded(route, padding, outputTokens = OUTPUT_TOKENS) {
  const prompt = `Note:${" apple".repeat(padding)}. Tell me a story.`;
  const only = { id: "story", title: "story", steps: [{ id: "ask", kind: "prompt", prompt }] };
  rewrite("notes.yaml", "padded.yaml", (text) =>
    text.replace(/^cases:.*/ms, `cases: [${JSON.stringify(only)}]`),
  );
  return test("padded.yaml", route, "--max-output-tokens", `${outputTokens}`);
}

const rooms = new Map();
for (const [name, route] of Object.entries(ROUTES)) {
  await check(`${name}: a tool call`, async () => {
    const run = await test("notes.yaml", route, "--case", READS_NOTE);
    assertMeasured(run);
    assertReadsNote(run);
  });
  await check(`${name}: no verdict on a reply at its limit`, async () => {
    const limited = await askPadded(route, 0, 3);
    assertNotMeasured(limited, CUT_REPLY);
    rooms.set(route, CONTEXT_TOKENS - iterationsOf(limited.report)[0].tokens.input);
  });
}

// These come in a row, so that each server reads the long prompt once and then has it cached.
for (const [name, route] of Object.entries(ROUTES)) {
  await check(`${name}: no verdict on a full context`, async () => {
    const room = rooms.get(route);
    const full = await askPadded(route, room - 3);
    assertNotMeasured(full, CUT_REPLY);
    assert.ok(
      iterationsOf(full.report)[0].tokens.output < OUTPUT_TOKENS,
      "The context did not end the reply.",
    );
    assertNotMeasured(await askPadded(route, room + 500), CUT_PROMPT);
  });
}

await check("the gateway with only Chat Completions refused the Responses API", () => {
  assert.deepEqual(chatOnly.seen.slice(0, 3), ["/v1/responses", CHAT, CHAT]);
});

await check("LiteLLM before Ollama, which cuts a prompt silently: no verdict", async () => {
  assertNotMeasured(await askPadded(gateway(liteLlm, "ollama"), CONTEXT_TOKENS), /dropped the rest/);
});

await stopModelServers();
const listener = await startProxy(undefined, []);
const replay = (suite) =>
  test(suite, { ...direct, env: { OLLAMA_BASE_URL: listener.url } }, "--replay", `${suite}.recording`);

for (const suite of ["notes.yaml", "judged.yaml"]) {
  await check(`replay of ${suite}, with no model`, async () => {
    const { exitCode, report } = await replay(suite);
    assert.deepEqual(behaviourOf(report), behaviourOf(recorded[suite].report));
    assert.equal(exitCode, recorded[suite].exitCode);
    assert.deepEqual(listener.seen, []);
  });
}

await check("replay against a changed server: no verdict", async () => {
  rewrite("notes-server.mjs", "notes-server.mjs", (text) => text.replace("the full text", "all"));
  assertNotMeasured(await replay("judged.yaml"), /read_note.*--update/);
});

if (process.exitCode) console.log(`The servers' logs and the project are in ${work}`);
else rmSync(work, { recursive: true });
