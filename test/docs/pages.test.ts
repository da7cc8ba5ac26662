import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT } from "../support/command.js";
import { DATABASES } from "../support/hub.js";
import { ELSEWHERE } from "./elsewhere.js";
import { follow } from "./follow.js";
import { commandsOf, isShell, PAGES, type Page } from "./manual.js";
import { type Sandbox, startSandbox } from "./sandbox.js";

let sandbox: Sandbox;
beforeAll(async () => {
  sandbox = await startSandbox();
}, 180_000);
afterAll(() => sandbox.close());

/** A page's commands in order. A block that names a database server starts a hub of its own. */
function scriptsOf({ path, blocks }: Page) {
  const isRunHere = (line) => !ELSEWHERE.some(({ page, commands }) => page === path && commands.test(line));
  return [false, true].map((onServer) => ({
    onServer,
    script: blocks
      .filter((block) => isShell(block) && block.text.includes("DATABASE_URL") === onServer)
      .flatMap(({ text }) => commandsOf(text).filter(isRunHere)),
  }));
}

for (const page of PAGES)
  for (const { onServer, script } of scriptsOf(page).filter(({ script }) => script.length > 0)) {
    const options = { skip: onServer && !DATABASES.includes("server"), timeout: 300_000 };
    test.concurrent(page.path + (onServer ? " on PostgreSQL" : ""), options, () => follow(sandbox, script));
  }

test("what is not run here is run by a file that exists", () => {
  const exists = (path: string) => existsSync(join(ROOT, path));
  expect(ELSEWHERE.filter(({ page, by }) => !exists(page) || !exists(by))).toEqual([]);
});

test.each([
  ["a flag that does not exist", "mcp-verdict demo --loud", /unknown option '--loud'/],
  ["a failure before a success", "cp nothing.db notes.db; cat seed.db", /nothing\.db/],
  ["a program that could download", "npm install", /npm: command not found/],
  ["an address that the test did not start", "echo https://other.example/mcp", /is no server/],
  ["a file that is not written", "echo --out report.json", /ENOENT/],
  ["the wrong output", "mcp-verdict demo --help", /to match/],
])("a page fails with %s", (_fault, line, message) =>
  expect(follow(sandbox, [line])).rejects.toThrow(message),
);
