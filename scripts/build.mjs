// Bundles the command and the library into dist/, with their types and the licences of what is bundled.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));

/** Some packages have their licence only at the end of their README. */
function licenceInReadme(folder) {
  const readme = readdirSync(folder).find((file) => /^readme/i.test(file));
  const text = readme ? readFileSync(join(folder, readme), "utf8") : "";
  return /^(?:#+ *)?licen[cs]e\s*$[\s\S]*/im.exec(text)?.[0] ?? [];
}

function licenceNotices(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [
      `${name} ${version} (${license})`,
      ...files.map((file) => readFileSync(join(folder, file), "utf8")),
      ...(files.length > 0 ? [] : [licenceInReadme(folder)].flat()),
    ].join("\n\n");
  });
  return [...new Set(notices)].join(`\n\n${"-".repeat(80)}\n\n`);
}

/** Packages that take zod as a whole would bring its messages in every language into each command. */
const englishOnly = {
  name: "english-only",
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

/** The AI SDK adds its name by copying all headers into a `Headers` and out again, three times for each model call. */
const plainHeaders = {
  name: "plain-headers",
  setup: ({ onLoad }) =>
    onLoad({ filter: /provider-utils.dist.index\.mjs$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      const contents = source.replace(
        "new Headers(normalizeHeaders(headers))",
        "new Map(Object.entries(normalizeHeaders(headers)))",
      );
      if (contents === source) throw new Error(`${path} has changed. Update or remove plainHeaders.`);
      return { contents };
    }),
};

rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: {
    cli: "src/cli/main.ts",
    // For the GitHub Action's scripts.
    http: "src/core/http/client.ts",
    index: "src/sdk/index.ts",
    matchers: "src/sdk/matchers.ts",
    predicates: "src/sdk/predicates.ts",
    vitest: "src/sdk/vitest.ts",
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  minify: true,
  legalComments: "none",
  metafile: true,
  external: Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }),
  alias: { "@modelcontextprotocol/client/_shims": "./src/servers/session/client-shims.ts" },
  plugins: [englishOnly, plainHeaders],
  // Bundled CommonJS packages expect `__filename` and `require`.
  define: { __filename: "import.meta.filename" },
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
  logLevel: "warning",
});
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", licenceNotices(Object.keys(metafile.inputs)));
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.types.json"], {
  stdio: "inherit",
});
