import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { resolveBindings } from "../../src/config/bindings.js";
import { parseJson } from "../../src/core/json-text.js";
import { loadSuite } from "../../src/suite/load.js";
import { ROOT, workspace } from "../support/command.js";
import { isShell, PAGES } from "./manual.js";
import { SUITE } from "./project.js";

// A block that names its file in examples/ equals that file (project.test.ts), which is run where it lies.
const BLOCKS = PAGES.flatMap(({ path, source, blocks }) =>
  blocks
    .filter(({ lang, text }) => !source.includes(` -->\n\`\`\`${lang}\n${text}`))
    .map((block) => ({ ...block, page: path })),
);
const written = (langs: RegExp) => BLOCKS.filter(({ lang }) => langs.test(lang));

test("every block is in a language that is checked, or is output", () => {
  const others = BLOCKS.filter(
    (block) => !isShell(block) && !/^(yaml|jsonc?|[jt]s|sql|text|)$/.test(block.lang),
  );
  const hidden = written(/^(text|)$/).filter(({ text }) => /^(\$ |npx )?mcp-verdict [a-z]/.test(text));
  expect([...others, ...hidden]).toEqual([]);
});

/** The example suite, with a part of a suite in the place where it belongs. */
function suiteWith(text: string) {
  const part = parse(text, { merge: true });
  const suite = parse(SUITE);
  const [first] = suite.cases;
  const withCase = (fields) => ({
    ...suite,
    cases: [{ ...(!fields.steps && { prompt: first.prompt }), calls: first.calls, ...fields }],
  });
  if (part.schemaVersion) return part;
  if (Array.isArray(part)) return part[0].type ? withCase({ assertions: part }) : { ...suite, cases: part };
  if (!Object.keys(part).some((key) => key in suite)) return withCase(part);
  return { ...suite, ...part, defaults: { ...suite.defaults, ...part.defaults } };
}

const findingsOf = (text: string) => {
  const loaded = loadSuite(stringify(suiteWith(text), { aliasDuplicateObjects: false }));
  return loaded.ok ? [] : loaded.findings.map(({ message }) => message);
};

/** Files of CI systems and of a gateway. The commands in them are checked in mentions.test.ts. */
const isForeign = (text: string) => /^\s*(jobs|script|model_list):|^\s*(- )?(uses|run):/m.test(text);

const suites = written(/^yaml$/).filter(({ text }) => parse(text) && !isForeign(text));

test.each(suites)("the YAML in $page loads as a suite, or as part of one", ({ text }) => {
  expect(findingsOf(text)).toEqual([]);
});

test("a part of a suite with a fault does not load", () => {
  const parts = ["defaults: { iterations: 0 }", "stpes: []", "- { type: noToolError }", "prompt: [1]"];
  expect(parts.filter((text) => findingsOf(text).length === 0)).toEqual([]);
});

// Those that commands read are in project.ts.
const json = written(/^jsonc?$/).map((block) => ({ ...block, data: parseJson(block.text, block.page) }));

async function bound(names: string[], files: Record<string, unknown>) {
  return resolveBindings({ names, flags: {}, cwd: workspace(files), env: { NOTES_KEY: "key" } });
}

test.each(json.filter(({ data }) => data.mcpServers))(
  "the MCP config in $page loads",
  async ({ text, data }) => {
    const names = Object.keys(data.mcpServers);
    expect(Object.keys(await bound(names, { ".mcp.json": text }))).toEqual(names);
  },
);

test("the credentials file loads", async () => {
  const { text, data } = json.find((block) => block.data.accessToken);
  const mcpServers = { notes: { url: data.serverUrl, credentialsFile: "saved.json" } };
  const { notes } = await bound(["notes"], { ".mcp.json": { mcpServers }, "saved.json": text });
  expect(notes.config).toMatchObject({ accessToken: data.accessToken, refreshToken: data.refreshToken });
});

/** What the snippets take from the code around them. */
const AROUND = "declare const gateToken: string;\ndeclare function readCurrentKey(): Promise<string>;";
const USES_INFERENCE = '(await import("mcp-verdict")).runSuiteFile("", { servers: {}, inference });';

test("the code that is no file of examples/ has the types of the built library", () => {
  const snippets = written(/^[jt]s$/).map(({ page, lang, text }, index) => [
    `${page}.${index}.${lang}`,
    `${text}\n${text.startsWith("const inference") ? USES_INFERENCE : ""}\nexport {};`,
  ]);
  const compilerOptions = {
    ...{ strict: true, checkJs: true, noEmit: true, skipLibCheck: true, module: "NodeNext", types: ["node"] },
    typeRoots: [join(ROOT, "node_modules/@types")],
    paths: { "mcp-verdict": [join(ROOT, "dist/types/sdk/index.d.ts")] },
  };
  const cwd = workspace({
    "package.json": { type: "module" },
    "tsconfig.json": { compilerOptions },
    "around.d.ts": AROUND,
    "wrong.ts": `const inference = { providerKeys: 1 };\n${USES_INFERENCE}`,
    ...Object.fromEntries(snippets),
  });
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const { stdout } = spawnSync(process.execPath, [tsc], { cwd, encoding: "utf8" });
  expect(stdout.match(/^\S+(?=\(\d)/gm), stdout).toEqual(["wrong.ts"]);
});
