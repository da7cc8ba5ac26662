// Bundles the command and the library into dist/, with their types and the lists of what is bundled.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { build } from "esbuild";
import { REQUIRE, withoutRepeatedImports, withoutUnusedRequire } from "./bundle/chunks.mjs";
import { auditProject, billOfMaterials } from "./bundle/inventory.mjs";
import { readNotices } from "./bundle/notices.mjs";
import { shippedPackages } from "./bundle/packages.mjs";
import { plugins } from "./bundle/plugins.mjs";
import { ownLinesOf } from "./bundle/source-map.mjs";
import { writeTypes } from "./bundle/types.mjs";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const manifest = readJson("package.json");

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: text.startsWith("#!") ? 0o777 : 0o666 });
}

const { metafile, outputFiles } = await build({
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
  // Identifiers stay as they are, for stacks.
  minifySyntax: true,
  minifyWhitespace: true,
  // Node prints the whole line of an uncaught error.
  lineLimit: 400,
  sourcemap: "external",
  sourcesContent: false,
  legalComments: "none",
  metafile: true,
  write: false,
  external: Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }),
  alias: { "@modelcontextprotocol/client/_shims": "./src/servers/session/client-shims.ts" },
  plugins,
  // Bundled CommonJS packages expect `__filename`.
  define: { __filename: "import.meta.filename" },
  banner: { js: REQUIRE },
  logLevel: "warning",
});
const packages = shippedPackages(metafile, readJson("package-lock.json"));
const notices = readNotices(packages.filter(({ bundled }) => bundled));

rmSync("dist", { recursive: true, force: true });
const texts = new Map(outputFiles.map(({ path, text }) => [path, text]));
for (const [path, text] of texts) {
  if (path.endsWith(".map")) continue;
  const code = withoutRepeatedImports(withoutUnusedRequire(text), metafile.outputs);
  const map = ownLinesOf(JSON.parse(texts.get(`${path}.map`)));
  write(path, map ? `${code}//# sourceMappingURL=${basename(path)}.map\n` : code);
  if (map) write(`${path}.map`, JSON.stringify(map));
}

write("dist/THIRD-PARTY-LICENSES.txt", notices);
write("dist/sbom.cdx.json", JSON.stringify(billOfMaterials(manifest, packages), null, 2));
for (const [name, content] of Object.entries(auditProject(manifest, packages)))
  write(`dist/audit/${name}`, JSON.stringify(content, null, 2));
writeTypes(Object.values(manifest.exports).flatMap(({ types }) => types ?? []));
