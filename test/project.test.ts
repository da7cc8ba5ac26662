import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ROOT, workspace } from "./support/command.js";
import { bench } from "./support/engine.js";
import { startModelApi } from "./support/model-api.js";
import { prompt, suite, testCase } from "./support/suite.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const filesIn = (folder, pattern) =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name));
const pages = [
  "README.md",
  "CHANGELOG.md",
  "bench/README.md",
  "examples/servers/README.md",
  ...filesIn("docs", /\.md$/),
];

test("each folder imports only what the architecture page allows", () => {
  const rows = [...read("docs/architecture.md").matchAll(/^\| `(\w+)\/` \|.*\| ([^|]+) \|$/gm)];
  const forbidden = filesIn("src", /\.tsx?$/).flatMap((file) => {
    const own = file.split(sep)[1];
    const at = rows.findIndex(([, folder]) => folder === own);
    const rule = rows[at][2];
    const above = /all the above|anything/.test(rule) ? rows.slice(0, at).map(([, folder]) => folder) : [];
    const allowed = [
      own,
      "package.json",
      ...rule.split(", "),
      ...above.filter((folder) => !rule.endsWith(`but ${folder}`)),
    ];
    const imported = [...read(file).matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(([, path]) =>
      join(dirname(file), path),
    );
    return imported
      .filter(
        (path) =>
          !allowed.includes(
            relative("src", path)
              .split(sep)
              .find((part) => part !== ".."),
          ),
      )
      .map((path) => `${file}: ${path}`);
  });
  expect(forbidden).toEqual([]);
});

test("every link in the docs leads to a file and a heading", () => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      if (!existsSync(join(ROOT, target))) return `${page}: ${link}`;
      return !anchor ||
        [...read(target).matchAll(/^#+ (.+)$/gm)].some(([, heading]) => slug(heading) === anchor)
        ? []
        : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test("a snippet that names its file is that file", () => {
  const snippets = pages.flatMap((page) => [
    ...read(page).matchAll(/<!-- (examples\/\S+) -->\n```\w+\n(.*?)```/gs),
  ]);
  expect(snippets.length).toBeGreaterThan(0);
  for (const [, path, text] of snippets) expect(text).toBe(read(path));
  expect(read("examples/notes/notes.yaml")).toContain(/```yaml\n(.*?)```/s.exec(read("README.md"))[1]);
});

test("the built library can record", async () => {
  const { runSuiteFile } = await import("../dist/index.js");
  const { options } = await bench([]);
  const record = workspace();
  const { issues } = await runSuiteFile(suite([testCase("a", [prompt("Hi!")])]), { ...options, record });
  expect([issues, readdirSync(record).length]).toEqual([[], 1]);
});

test("the library example runs against the built package", async () => {
  const api = await startModelApi(({ results }) =>
    results[0] ? { text: results[0].text } : { calls: [{ name: "read_note", args: { id: 7 } }] },
  );
  const env = { PATH: process.env.PATH, ...api.env };
  const { stdout } = await promisify(execFile)(process.execPath, ["examples/library/run-suite.mjs"], {
    cwd: ROOT,
    env,
  }).finally(api.close);
  expect(stdout).toMatch(/Verdict +PASSED/);
});

/** The ways to send a request. A method of that name, or a type, is none. */
function sendersIn(source: string): string[] {
  const code = source.replace(/^\s*(?:\/\/|\/?\*).*|^import type .*|\btype \w+|typeof fetch/gm, "");
  const ways = [
    /(?<![.#\w]|async |^\s+)fetch\(|^\s+fetch\([^)]|(?:[?|=]|globalThis\.) ?fetch\b(?![:|])|: fetch\b/gm,
    /import\s[^;]*\b(?:request|get|Agent|connect|createConnection|as \w+)\b[^;]*"node:(?:https?|http2|net|tls)"/g,
    /import \w+ from "node:(?:https?|http2|net|tls)"|import\("node:(?:https?|http2|net|tls)"\)/g,
    /"(?:undici|axios|got|node-fetch|[\w-]*proxy-agent)"|new (?:WebSocket|EventSource)\b|\w+ClientTransport\b/g,
  ];
  return ways.flatMap((way) => code.match(way) ?? []);
}

test.each([
  ["const reply = await fetch(url);", true],
  ["  fetch(url).catch(ignore);", true],
  ["(config.fetch ?? fetch)(url);", true],
  ["discover(url, { fetchFn: fetch });", true],
  ['import { request as send } from "node:https";', true],
  ['const http = await import("node:http");', true],
  ["new StreamableHTTPClientTransport(url);", true],
  ["await client.fetch(url);", false],
  ['import { createServer, type Server } from "node:http";', false],
])("%s is a way to send a request: %s", (source, sends) => {
  expect(sendersIn(source).length > 0).toBe(sends);
});

test("every request goes through the one HTTP client", () => {
  const others = [...filesIn("src", /\.tsx?$/), ...filesIn("action", /\.mjs$/)]
    .filter((file) => dirname(file) !== join("src", "core", "http") && sendersIn(read(file)).length > 0)
    .map((file) => file.replaceAll(sep, "/"));
  expect(others.sort()).toEqual([
    // Asks a local socket whether another hub holds the data folder.
    "src/hub/db/folder.ts",
    // Runs in the visitor's browser.
    "src/hub/pages/frame/live.ts",
    // Relays the bytes of a widget's browser.
    "src/hub/worker/widget-proxy.ts",
  ]);
});
