// Rewrites the generated tables of docs/assertions.md from the definitions: node scripts/assertion-docs.mjs
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const PAGE = new URL("../docs/assertions.md", import.meta.url);

const code = (text) => `\`${text}\``;

function table(head, rows) {
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function typeRow({ type, heuristic, stage, fields, doc, parts }) {
  const names = Object.entries(fields).map(([name, field]) =>
    field.safeParse(undefined).success ? `${name}?` : name,
  );
  return [
    `${code(type)}${heuristic ? " †" : ""}`,
    parts ? "its parts'" : stage,
    names.map(code).join(", "),
    doc,
  ];
}

function standardRow([id, { type, ...fields }]) {
  return [code(id), [type, ...Object.entries(fields).map((field) => field.join(": "))].map(code).join(", ")];
}

/** The page with the text between each pair of markers replaced. */
export function withTables(page, { assertionDefinitions, STANDARD_CHECKS }) {
  const tables = {
    types: table(["Type", "Stage", "Fields", "Passes when"], assertionDefinitions.map(typeRow)),
    standard: table(["Id", "Assertion"], Object.entries(STANDARD_CHECKS).map(standardRow)),
  };
  return page.replace(
    /(<!-- generated: (\w+) -->).*?(<!-- end -->)/gs,
    (_, start, name, end) => `${start}\n${tables[name]}\n${end}`,
  );
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { buildSync } = await import("esbuild");
  const { outputFiles } = buildSync({
    stdin: {
      contents: 'export * from "./assertions.js"; export * from "./standard-checks.js";',
      resolveDir: fileURLToPath(new URL("../src/grading", import.meta.url)),
    },
    bundle: true,
    platform: "node",
    format: "esm",
    write: false,
  });
  const definitions = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  writeFileSync(PAGE, withTables(readFileSync(PAGE, "utf8"), definitions));
}
