// Starts dist/cli.js with its compiled code kept between starts, as the command does by itself from Node 22.8.
// The tests of the manual and the install start it through Node's own loader.
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

// An import of these would also load all that they load lazily.
const [fs, v8, vm] = ["node:fs", "node:v8", "node:vm"].map(createRequire(import.meta.url));

const DIST = new URL("../../dist/", import.meta.url);
const CLI = fileURLToPath(new URL("cli.js", DIST));
const CACHES = fileURLToPath(new URL("../../.cache/compiled/", import.meta.url));

/** The folder for this build. Those of earlier builds go. */
function openCache() {
  const name = String(fs.statSync(CLI).mtimeMs);
  if (fs.mkdirSync(CACHES + name, { recursive: true }))
    for (const other of fs.readdirSync(CACHES))
      if (other !== name) fs.rmSync(CACHES + other, { recursive: true, force: true });
  return `${CACHES}${name}/`;
}

function compileChunk(name) {
  const url = new URL(name, DIST);
  // In cached code Node 20 loses track of who calls `import()`. The other name is as long, so stacks stay true.
  const source = fs.readFileSync(url, "utf8").replace(/\bimport\((?=")/g, "$chunk(");
  const options = {
    identifier: url.href,
    initializeImportMeta: (meta) => Object.assign(meta, { url: url.href, filename: fileURLToPath(url) }),
  };
  // The tag stands for the version of V8 and its flags.
  const path = `${cache}${name}.${v8.cachedDataVersionTag()}`;
  if (fs.existsSync(path))
    return new vm.SourceTextModule(source, { ...options, cachedData: fs.readFileSync(path) });
  // The code can be saved only before it runs, so every function is compiled now.
  v8.setFlagsFromString("--no-lazy");
  const chunk = new vm.SourceTextModule(source, options);
  v8.setFlagsFromString("--lazy");
  fs.writeFileSync(`${path}.${process.pid}`, chunk.createCachedData());
  fs.renameSync(`${path}.${process.pid}`, path);
  return chunk;
}

async function wrapPackage(name) {
  const exported = await import(name);
  return new vm.SyntheticModule(Object.keys(exported), function () {
    for (const [key, value] of Object.entries(exported)) this.setExport(key, value);
  });
}

const cache = openCache();
const isChunk = (name) => name.startsWith("./");
const modules = new Map();

function moduleOf(name) {
  if (!modules.has(name)) modules.set(name, isChunk(name) ? compileChunk(name) : wrapPackage(name));
  return modules.get(name);
}

let linking;
globalThis.$chunk = async (name) => {
  if (!isChunk(name)) return import(name);
  const chunk = moduleOf(name);
  // Two chunks that share a third cannot be linked at the same time.
  linking = Promise.resolve(linking).then(() => chunk.status === "unlinked" && chunk.link(moduleOf));
  await linking;
  await chunk.evaluate();
  return chunk.namespace;
};

// Only the notice that these modules are experimental is kept from stderr.
const { emitWarning } = process;
process.emitWarning = () => {};
moduleOf("./cli.js");
process.emitWarning = emitWarning;

process.argv[1] = CLI;
await $chunk("./cli.js");
