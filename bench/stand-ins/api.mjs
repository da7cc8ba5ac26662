// A stand-in for Anthropic's Messages API. Its parent sets it up and collects its counts by message.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { anthropicWire } from "../../test/support/model-api-anthropic.ts";
import { demand, textOf } from "../../test/support/model-api-wire.ts";
import { callAt, delayOf, KEY } from "./script.mjs";

const WRITE_PRICE = 1.25;
const READ_PRICE = 0.1;

function fresh(model) {
  const counts = { modelCalls: 0, billed: 0, fewestTools: undefined, refusals: [] };
  return { model, counts, wire: anthropicWire(true), cpu: process.cpuUsage() };
}

/** The next call that the prompt names or, after the last, the first line of its result. */
function scripted(messages) {
  const prompt = textOf(messages[0].content);
  const step = messages.filter((message) => message.role === "assistant").length;
  const result = step > 0 ? textOf(messages.at(-1).content[0].content) : "";
  const call = callAt(prompt, step, result);
  const reply = call
    ? { calls: [{ id: `toolu_${step}`, name: call.name, json: JSON.stringify(call.input) }] }
    : { calls: [], text: `Answer: ${result.slice(0, 100)}` };
  return { prompt, step, reply };
}

async function answer({ model, counts, wire }, request, bytes) {
  demand(/^\/v1\/messages(\?|$)/.test(request.url), `${request.url} is not served`);
  wire.authorize(request.headers, KEY);
  const body = JSON.parse(bytes);
  demand(!body.stream, "streaming is not served");
  counts.modelCalls++;
  counts.fewestTools = Math.min(counts.fewestTools ?? Number.POSITIVE_INFINITY, body.tools?.length ?? 0);
  const { prompt, step, reply } = scripted(body.messages);
  let usage = { input: bytes.length >> 2, cacheRead: 0, cacheWrite: 0 };
  // The checks and the cache would make an instant model the bottleneck, so they run within a delay only.
  if (model.delayMs) {
    const delay = sleep(delayOf(model, prompt, step));
    wire.read(body);
    const startReply = wire.count(body);
    await delay;
    usage = startReply();
    const { input, cacheRead, cacheWrite } = usage;
    counts.billed += input - cacheRead - cacheWrite + cacheRead * READ_PRICE + cacheWrite * WRITE_PRICE;
  }
  return wire.write({ ...reply, usage: { ...usage, output: 20 } }, body.model);
}

let current = fresh({});

const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  const run = current;
  const chunks = [];
  const send = (status, body) => {
    response.statusCode = status;
    response.setHeader("content-type", "application/json").end(JSON.stringify(body));
  };
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", async () => {
    try {
      send(200, await answer(run, request, Buffer.concat(chunks)));
    } catch (error) {
      run.counts.refusals.push(error.message);
      send(error.status ?? 400, error.body ?? { type: "error", error: { message: error.message } });
    }
  });
});

server.listen(0, "127.0.0.1", () => process.send(server.address().port));
process.on("disconnect", () => process.exit());
process.on("message", (model) => {
  const { user, system } = process.cpuUsage(current.cpu);
  process.send({ ...current.counts, apiCpu: (user + system) / 1e6 });
  current = fresh(model);
});
