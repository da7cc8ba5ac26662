// The model servers and gateways of a run, all on loopback.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { GO_TEMPLATE, JINJA_TEMPLATE } from "./template.mjs";

/** Small, so that it is quick to fill. */
export const CONTEXT_TOKENS = 2048;
const THREADS = process.env.THREADS ?? "1";
const START_LIMIT_MS = 300_000;

const running = new Set();

function kill(child) {
  try {
    // The whole group: Ollama runs each model in a process of its own.
    process.kill(-child.pid, "SIGKILL");
  } catch {}
}

process.on("exit", () => running.forEach(kill));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(130));

export async function stopModelServers() {
  const exits = [...running].map((child) => once(child, "exit"));
  running.forEach(kill);
  await Promise.all(exits);
}

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return { server, port: server.address().port };
}

/** Starts `command(port)`, and waits until `healthPath` answers. */
async function serve(work, name, healthPath, command) {
  const { server, port } = await listen();
  await once(server.close(), "close");
  const { file, args, env } = command(port);
  const logPath = join(work, `${name}.log`);
  const log = openSync(logPath, "w");
  const options = { cwd: work, env: { PATH: process.env.PATH, HOME: work, ...env } };
  const child = spawn(file, args.map(String), { ...options, detached: true, stdio: ["ignore", log, log] });
  running.add(child.on("exit", () => running.delete(child)));
  const url = `http://127.0.0.1:${port}`;
  const deadline = Date.now() + START_LIMIT_MS;
  while (!(await fetch(url + healthPath).catch(() => {}))?.ok) {
    if (!running.has(child) || Date.now() > deadline)
      throw new Error(`${name} did not start; see ${logPath}`);
    await sleep(250);
  }
  return { url, run: (...more) => promisify(execFile)(file, more, options) };
}

/** Ollama with the weights as the model "small". `gguf` is the file that it converted them to. */
export async function startOllama(cache, work, weights) {
  const { url, run } = await serve(work, "ollama", "/", (port) => ({
    file: join(cache, "ollama/bin/ollama"),
    args: ["serve"],
    env: {
      OLLAMA_HOST: `127.0.0.1:${port}`,
      OLLAMA_NO_CLOUD: "1",
      OLLAMA_MODELS: join(cache, "models"),
      OLLAMA_CONTEXT_LENGTH: `${CONTEXT_TOKENS}`,
    },
  }));
  const create = async (name, lines, ...flags) => {
    writeFileSync(join(work, "Modelfile"), lines.join("\n"));
    await run("create", name, ...flags);
  };
  // Converting takes minutes, so the cache keeps the result and the name of its source.
  const source = join(cache, "models/source");
  if (!existsSync(source) || readFileSync(source, "utf8") !== weights) {
    await create("converted", [`FROM "${weights}"`], "--quantize", "q8_0");
    writeFileSync(source, weights);
  }
  await create("small", [
    "FROM converted",
    `PARAMETER num_thread ${THREADS}`,
    "PARAMETER temperature 0",
    "PARAMETER stop <|im_end|>",
    `TEMPLATE """${GO_TEMPLATE}"""`,
  ]);
  const { stdout } = await run("show", "small", "--modelfile");
  return { url, gguf: /^FROM (.+)/m.exec(stdout)[1] };
}

export function startLlamaCpp(cache, work, gguf) {
  writeFileSync(join(work, "template.jinja"), JINJA_TEMPLATE);
  return serve(work, "llama.cpp", "/health", (port) => ({
    file: join(cache, "llama.cpp/bin/llama-server"),
    args: [
      ...["--host", "127.0.0.1", "--port", port, "--model", gguf, "--threads", THREADS, "--parallel", 1],
      ...["--ctx-size", CONTEXT_TOKENS, "--temp", 0, "--jinja", "--chat-template-file", "template.jinja"],
    ],
    env: { OMP_NUM_THREADS: THREADS, MKL_NUM_THREADS: THREADS },
  }));
}

/** `models` holds each model's `litellm_params`, by name. */
export function startLiteLlm(cache, work, key, models) {
  const list = Object.entries(models).map(([name, params]) => ({ model_name: name, litellm_params: params }));
  const config = { model_list: list, litellm_settings: { telemetry: false } };
  writeFileSync(join(work, "litellm.yaml"), JSON.stringify(config));
  return serve(work, "litellm", "/health/liveliness", (port) => ({
    file: join(cache, "python/bin/litellm"),
    args: ["--host", "127.0.0.1", "--port", port, "--config", "litellm.yaml"],
    // Without these it downloads tables at start-up.
    env: {
      LITELLM_MASTER_KEY: key,
      LITELLM_LOCAL_MODEL_COST_MAP: "True",
      LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: "True",
      LITELLM_LOCAL_AUTOROUTER_PRESETS: "True",
      LITELLM_LOCAL_BLOG_POSTS: "True",
      LITELLM_LOCAL_POLICY_TEMPLATES: "True",
    },
  }));
}

/** A proxy that passes on the bodies of requests for `paths`, and no header. It answers 404 to all else. */
export async function startProxy(upstream, paths) {
  const seen = [];
  const { port } = await listen(async (request, response) => {
    seen.push(request.url);
    if (!paths.includes(request.url)) return response.writeHead(404).end("Not Found");
    const headers = { "content-type": "application/json" };
    const reply = await fetch(upstream + request.url, {
      method: "POST",
      headers,
      body: await buffer(request),
    });
    response.writeHead(reply.status, headers).end(await reply.text());
  });
  return { url: `http://127.0.0.1:${port}`, seen };
}
