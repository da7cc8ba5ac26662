// Started by ../real-model.sh, with the cache folder and the folder of the weights. Prints what `improve` gains.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { commandIn, install } from "./product.mjs";
import { startOllama, stopModelServers } from "./servers.mjs";

const [cache, weights] = process.argv.slice(2);
const work = join(cache, "improve");
const project = join(work, "project");
rmSync(work, { recursive: true, force: true });
mkdirSync(work);

install(project);
cpSync(new URL("shop", import.meta.url), project, { recursive: true });
const ollama = await startOllama(cache, work, weights);

const args = [
  ...["improve", "shop.yaml", "--candidates", "2", "--out", "improved.yaml"],
  ...[
    "--concurrency",
    "1",
    "--max-output-tokens",
    "200",
    "--iteration-timeout",
    "600000",
    "--format",
    "human",
  ],
];
const env = { PATH: process.env.PATH, HOME: project, OLLAMA_BASE_URL: ollama.url };
const [code] = await once(spawn(commandIn(project), args, { cwd: project, env, stdio: "inherit" }), "exit");
await stopModelServers();
console.log(`improve exited with ${code}. The project is in ${project}`);
// Whatever it finds is a result, and so is "too little measured".
process.exitCode = [0, 1, 5].includes(code) ? 0 : 1;
