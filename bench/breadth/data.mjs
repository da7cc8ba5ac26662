// An issue tracker's tools, results and suite. The same number always gives the same thing.
import { hash } from "node:crypto";

export const MODEL = "anthropic/claude-haiku-4.5";
/** The stand-in never answers this one, so its runs stay live. */
export const SILENT_MODEL = "anthropic/claude-sonnet-4.5";
export const ITERATIONS = 3;
export const TOOLS = 30;

const WORDS =
  `the invoice export fails when a customer in Zürich changes their billing address and retries after
  timeout "draft" state <b> webhook 請求書 is not sent to owner's team; token page sync queue & review`.split(
    /\s+/,
  );
const NOUNS = ["issue", "comment", "label", "milestone", "release", "review"];
const VERBS = ["list", "search", "get", "count", "watch"];

export const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const hex = (seed) => hash("sha512", String(seed));
export const prose = (seed, words) =>
  times(words, (at) => WORDS[Number.parseInt(hex(seed).slice(at, at + 2), 16) % WORDS.length]).join(" ");
export const toolName = (at) => `${VERBS[at % 5]}_${NOUNS[Math.floor(at / 5) % 6]}s_${Math.floor(at / 30)}`;

export function tool(at, version = 0) {
  const text = (name) => ({ type: "string", description: prose(name + at, 10) });
  const period = { type: "object", properties: { from: text("from"), to: text("to") }, required: ["from"] };
  const properties = {
    query: { ...text("query"), minLength: 1 },
    limit: { type: "integer", minimum: 1, maximum: version > 0 && at % 5 === 0 ? 50 : 100 + at },
    state: { type: "string", enum: ["open", "closed", "all"], default: "open" },
    ...(at % 2 === 0 && { labels: { type: "array", items: text("label") } }),
    ...(at % 3 === 0 && { period: { anyOf: [period, { type: "null" }] } }),
  };
  return {
    name: toolName(at),
    description: prose(`tool${at + (at % 4 === 0 ? version : 0)}`, 20 + (at % 30)),
    inputSchema: { type: "object", properties, required: ["query"], additionalProperties: false },
    annotations: { readOnlyHint: true },
    ...(at % 10 === 9 && { _meta: { ui: { resourceUri: `ui://tracker/${at}` } } }),
  };
}

/** About 400 bytes a record. */
export function resultOf({ query, limit }) {
  const items = times(limit, (at) => ({
    id: hex(query + at).slice(0, 24),
    title: prose(query + at, 6),
    body: prose(at + query, 30),
    url: `https://tracker.example/issues/${at}?tab=activity`,
    updatedAt: new Date(1.8e12 + at * 61_000).toISOString(),
  }));
  return { content: [{ type: "text", text: JSON.stringify({ total: limit, items }) }] };
}

export const callAt = (at) => ({
  toolName: toolName(at % TOOLS),
  arguments: { query: prose(`query${at}`, 3), limit: 2 + (at % 7) },
});
export const promptOf = (at) => `About ticket ${at}: ${prose(`prompt${at}`, 18)}?`;
export const answerOf = (at) => `Ticket ${at} is open. ${prose(`answer${at}`, 50)}.`;
/** In every tenth case the model picks the wrong tool. */
export const fails = (at) => at % 10 === 9;
export const callsOf = (at) => times(1 + (at % 2), (step) => callAt(at + 7 * step + (fails(at) ? 1 : 0)));

export const assertionsOf = (at) => [
  { type: "toolCalledWith", toolName: callAt(at).toolName, args: { args: callAt(at).arguments } },
  { type: "noToolErrors" },
  { type: "responseMatches", pattern: `Ticket ${at} is (open|closed)` },
];

export function suite(id, cases, defaults) {
  const caseAt = (at) => ({
    id: `c_${at}`,
    title: `${at}: ${prose(`title${at}`, 7)}`,
    steps: [{ id: "ask", kind: "prompt", prompt: promptOf(at) }],
    assertions: [...assertionsOf(at), { type: "argumentsMatchToolSchema" }],
  });
  return {
    ...{ schemaVersion: "2", mode: "agentWorkflow", reportingMode: "standard", suite: { id, name: id } },
    target: { servers: [{ name: "tracker" }] },
    defaults: { model: MODEL, iterations: ITERATIONS, passThreshold: 0.6, validity: {}, ...defaults },
    cases: cases.map(caseAt),
  };
}

/** A conversation in the AI SDK's format. */
export function messagesOf(at, calls = callsOf(at)) {
  const steps = calls.flatMap(({ toolName, arguments: input }, step) => {
    const part = { toolCallId: `call_${step}`, toolName };
    const output = { type: "json", value: resultOf(input) };
    return [
      { role: "assistant", content: [{ type: "tool-call", ...part, input }] },
      { role: "tool", content: [{ type: "tool-result", ...part, output }] },
    ];
  });
  return [{ role: "user", content: promptOf(at) }, ...steps, { role: "assistant", content: answerOf(at) }];
}

export const uploadOf = (at) => ({
  ...{ caseTitle: `ticket ${Math.floor(at / ITERATIONS)}`, passed: !fails(at), query: promptOf(at) },
  ...{ provider: "anthropic", model: "claude-haiku-4.5", tokens: { input: 900, output: 60, total: 960 } },
  ...{ durationMs: 900 + at, actualToolCalls: callsOf(at), trace: { messages: messagesOf(at) } },
});
