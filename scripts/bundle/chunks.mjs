// Node pays for each import statement and each `createRequire`, and a start loads over a hundred chunks.
// What is taken out here leaves the other code at its line and column, for the source maps.

/** Bundled CommonJS packages expect `require`. esbuild puts this on a line of its own in every chunk. */
export const REQUIRE =
  'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);';

export function withoutUnusedRequire(code) {
  const bare = code.replace(REQUIRE, "");
  return /\brequire\b/.test(bare) ? code : bare;
}

/** esbuild imports every chunk that a file depends on, also those that an earlier import has already run. */
export function withoutRepeatedImports(code, outputs) {
  const loaded = new Set();
  function load(path) {
    if (loaded.has(path)) return;
    loaded.add(path);
    for (const each of outputs[path].imports)
      if (each.kind === "import-statement" && !each.external) load(each.path);
  }
  return code.replace(/import\s*(\{[^}]*\}\s*from\s*)?"\.\/(chunk-\w+\.js)";/g, (statement, names, file) => {
    if (!names && loaded.has(`dist/${file}`)) return statement.replace(/./g, " ");
    load(`dist/${file}`);
    return statement;
  });
}
