import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { withoutRepeatedImports } from "../../scripts/bundle/chunks.mjs";
import { readNotices } from "../../scripts/bundle/notices.mjs";
import { shippedPackages } from "../../scripts/bundle/packages.mjs";
import { json, listen } from "../checks/oauth/support.js";
import { ROOT, workspace } from "../support/command.js";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const { components } = JSON.parse(read("dist/sbom.cdx.json"));
const TEXT = "Copyright A\n\nPermission is granted.";

test("an optional text of the library's types takes a variable of the environment, which may be unset", () => {
  expect(read("dist/types/sdk/types.d.ts")).toContain("apiKey?: string | undefined;");
});

describe("a package's notice", () => {
  const notice = (files) =>
    readNotices([{ name: "a", version: "1.0.0", license: "MIT", folder: workspace(files) }]);

  test.each([
    [{ "LICENSE.md": TEXT }, TEXT],
    [{ "README.md": `# a\n\n## License\n${TEXT}` }, `## License\n${TEXT}`],
    [{ LICENSE: TEXT, NOTICE: "Made by A." }, `${TEXT}\n\nMade by A.`],
  ])("is taken from %o", (files, text) => {
    expect(notice(files)).toBe(`a 1.0.0 (MIT)\n\n${text}\n`);
  });

  test.each([{}, { LICENSE: "\n" }, { NOTICE: "Made by A." }, { "README.md": "## License\n\nMIT" }])(
    "fails the build with only %o",
    (files) => expect(() => notice(files)).toThrow("No licence text was found for a 1.0.0"),
  );
});

describe("the shipped packages", () => {
  const packages = {
    "": {},
    "node_modules/@s/a": { version: "1.0.0", dev: true },
    "node_modules/b": { version: "2.0.0" },
    "node_modules/c/node_modules/@s/a": { version: "1.1.0", dev: true },
  };
  const withSecondCopy = (bytesInOutput) => {
    const inputs = {
      "src/main.ts": { bytesInOutput: 9 },
      "node_modules/@s/a/dist/index.js": { bytesInOutput: 9 },
      "node_modules/c/node_modules/@s/a/index.js": { bytesInOutput },
    };
    return shippedPackages({ outputs: { "dist/cli.js": { inputs } } }, { packages });
  };

  test("are those with code in the bundle, and the runtime dependencies", () => {
    expect(withSecondCopy(0)).toMatchObject([
      { name: "@s/a", version: "1.0.0", bundled: true },
      { name: "b", version: "2.0.0", bundled: false },
    ]);
  });

  test("fail the build if one is bundled twice", () => {
    expect(() => withSecondCopy(9)).toThrow("@s/a 1.1.0 in node_modules/c/node_modules/@s/a");
  });
});

test("the bill of materials has the locked version and hash of each package, and each bundled one has a notice", () => {
  const { version, integrity } = JSON.parse(read("package-lock.json")).packages[
    "node_modules/@ai-sdk/provider"
  ];
  expect(components.find(({ name }) => name === "@ai-sdk/provider")).toMatchObject({
    purl: `pkg:npm/%40ai-sdk/provider@${version}`,
    hashes: [{ alg: "SHA-512", content: Buffer.from(integrity.slice(7), "base64").toString("hex") }],
  });
  const notices = `\n${read("dist/THIRD-PARTY-LICENSES.txt")}`;
  const unnoticed = components.filter(({ name, version }) => !notices.includes(`\n${name} ${version} `));
  expect(unnoticed.map(({ name }) => name)).toEqual(
    Object.keys(JSON.parse(read("package.json")).dependencies),
  );
});

test("`npm audit` asks about each package of the bill, and fails on an advisory for a bundled one", async () => {
  const advisory = { id: 1, url: "advisory-1", title: "A flaw", severity: "high", vulnerable_versions: "*" };
  let asked: object;
  const registry = await listen(async (request, response) => {
    if (request.method !== "POST") return json(response, 404, {});
    asked = JSON.parse(gunzipSync(await buffer(request)).toString());
    json(response, 200, { saxes: [advisory] });
  });
  const audit = promisify(execFile)(
    "npm",
    ["audit", "--prefix", join(ROOT, "dist/audit"), "--registry", registry.origin, "--no-update-notifier"],
    { env: { PATH: process.env.PATH, HOME: workspace() } },
  );
  await expect(audit).rejects.toMatchObject({ code: 1, stdout: expect.stringMatching(/saxes.*A flaw/s) });
  expect(asked).toEqual(Object.fromEntries(components.map(({ name, version }) => [name, [version]])));
});

test("an import is dropped only if it names nothing and its chunk has run by then", () => {
  const uses = (name, kind) => ({ path: `dist/chunk-${name}.js`, kind });
  const outputs = {
    "dist/chunk-A.js": { imports: [uses("B", "import-statement"), uses("C", "dynamic-import")] },
    "dist/chunk-B.js": { imports: [] },
    "dist/chunk-C.js": { imports: [] },
  };
  const [a, b, c] = ["A", "B", "C"].map((name) => `import"./chunk-${name}.js";`);
  const named = 'import{b}from"./chunk-B.js";';
  expect(withoutRepeatedImports(a + b + named + c, outputs)).toBe(a + " ".repeat(b.length) + named + c);
  expect(withoutRepeatedImports(b + a, outputs)).toBe(b + a);
});
