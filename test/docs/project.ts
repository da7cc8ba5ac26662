import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { ROOT } from "../support/command.js";
import type { Script } from "../support/model-api.js";
import { PAGES } from "./manual.js";

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
export const SUITE = read("examples/notes/notes.yaml");

/** The JSON blocks of the pages that commands read, by the name that the commands give them. */
const SHOWN_FILES = Object.fromEntries(
  Object.entries({
    "prices.json": ["docs/models.md", '"input"'],
    "protocol.json": ["docs/checking.md", '"runs"'],
  }).map(([name, [page, key]]) => [
    name,
    PAGES.find(({ path }) => path === page).blocks.find(
      ({ lang, text }) => lang === "json" && text.includes(key),
    ).text,
  ]),
);

/** The model knows what to do with these only once a description speaks of recalling. */
function vagueRequests() {
  const phrasings = Array.from({ length: 12 }, (_, at) => `Recall item ${at}.`);
  const cases = [{ title: "recalls", phrasings, execute: false, calls: [{ tool: "search_notes" }] }];
  return stringify({ schemaVersion: 3, defaults: { model: parse(SUITE).defaults.model }, cases });
}

/** The model never answers this, so there is a run to cancel. */
const ENDLESS = "Think for ever.";

/** The folder in which the manual's reader stands. */
export const PROJECT: Record<string, string> = {
  "package.json": '{"type": "module"}',
  ".mcp.json": JSON.stringify({ mcpServers: { notes: { command: "node", args: ["server.js"] } } }),
  "server.js": read("examples/notes/notes-server.mjs"),
  "suite.yaml": SUITE,
  "evals/notes.yaml": SUITE,
  ".mcpjam/evals/notes.yaml": SUITE,
  "endless.yaml": SUITE.replace(/(?<=prompt: ).*/g, ENDLESS),
  "requests.yaml": vagueRequests(),
  "junit.xml": '<testsuite name="notes"><testcase classname="notes" name="reads a note"/></testsuite>',
  "seed.db": "",
  "apps.json": JSON.stringify({ target: { url: "https://notes.example.com/mcp" }, runs: [{ label: "all" }] }),
  "oauth.json": JSON.stringify({
    serverUrl: "https://notes.example.com/mcp",
    flows: [{ protocolVersion: "2025-11-25", registrationStrategy: "dcr" }],
  }),
  ...SHOWN_FILES,
};

/** For the prompts of the example suite, and those that `init` writes for its server. */
const CALLS = [
  [/note 7|full text/i, [["read_note", { id: 7 }]]],
  [
    /dentist|mention a word/i,
    [
      ["search_notes", { query: "dentist" }],
      ["read_note", { id: 3 }],
    ],
  ],
  [
    /^Make a note|save a new note/,
    [["create_note", { title: "Plants", text: "Water the ferns on Friday." }]],
  ],
  [/delete a note/, [["delete_note", { id: 7 }]]],
] as const;

/** Calls the tools that a prompt needs, as far as it has them, and repeats the last result. */
export const diligentModel: Script = ({ prompt, step, results, tools }) => {
  if (prompt === ENDLESS) return new Promise(() => {});
  if (prompt.includes("Its unclear description")) return { text: "Recalls what the notes say." };
  if (prompt.startsWith("Recall item") && tools.some(({ description }) => description.startsWith("Recalls")))
    return { calls: [{ name: "search_notes", args: { query: "item" } }] };
  if (prompt.includes('"avoidWords"'))
    return { text: JSON.stringify([1, 2, 3].map((at) => `Request ${prompt.length * at}`)) };
  if (tools.length === 0) return { text: '{"score": 1, "reason": "It rests on the note."}' };
  const [name, args] = CALLS.find(([pattern]) => pattern.test(prompt))?.[1][step] ?? [];
  if (tools.some((tool) => tool.name === name)) return { calls: [{ name, args }] };
  return { text: results.at(-1)?.text || "Hello." };
};
