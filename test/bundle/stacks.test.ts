import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { command, ROOT, workspace } from "../support/command.js";

const lineOf = (place) => {
  const [, file, line] = /(src\/[\w/.-]+):(\d+)/.exec(place);
  return readFileSync(join(ROOT, file), "utf8").split("\n")[line - 1];
};

test.each(["human", "json"])(
  "a crash of the command gives functions and source lines, as %s",
  async (format) => {
    const cwd = workspace({
      "fault.cjs": 'process.stdout.write = () => { throw new TypeError("Broken."); };',
    });
    const env = { NODE_OPTIONS: "--require ./fault.cjs" };
    const result = await command(["demo", "--copy", "notes", "--format", format], { cwd, env });
    const stack =
      format === "json"
        ? JSON.parse(result.stderr.split("\n")[0]).error.details.stack.join("\n")
        : result.stderr;
    expect(lineOf(/at print \(src.*/.exec(stack)[0])).toContain("stream.write(");
  },
);

test("a stack of the library gives functions, and source lines under --enable-source-maps", async () => {
  const script = `
    const { runSuiteFile } = await import("${pathToFileURL(join(ROOT, "dist/index.js"))}");
    await runSuiteFile("cases: [").catch((error) => console.log(error.stack));`;
  const stack = async (...flags) =>
    (await promisify(execFile)(process.execPath, [...flags, "--input-type=module", "-e", script])).stdout;
  const [plain, mapped] = await Promise.all([stack(), stack("--enable-source-maps")]);
  expect(plain).toMatch(/at readSuite \(/);
  expect(lineOf(mapped)).toMatch(/Error\(/);
});
