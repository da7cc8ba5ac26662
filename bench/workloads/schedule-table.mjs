import { stringify } from "yaml";
import { commandOn } from "../contestants/entries.mjs";
import { C, job } from "../harness/jobs.mjs";
import { MODEL } from "../stand-ins/script.mjs";

const ROWS = 1000;

function tableOf({ cases }, write) {
  const rows = cases.map(({ prompt, calls: [call] }) => `${prompt},${call.name},${call.arguments.key}\n`);
  const only = {
    title: "picks the tool",
    each: write("rows.csv", `request,tool,key\n${rows.join("")}`),
    prompt: "{{request}}",
    execute: false,
    calls: [{ tool: "{{tool}}", with: { key: "{{key}}" } }],
  };
  const defaults = { model: `anthropic/${MODEL}`, iterations: 1 };
  return stringify({ schemaVersion: 3, defaults, cases: [only] });
}

export default async function (bench) {
  const table = { ...commandOn("mcp-verdict test", tableOf), plan: { modelCalls: ROWS, toolCalls: 0 } };
  const work = job({ ...C, cases: ROWS, iterations: 1 });
  const title = "A table: 1,000 rows under execute: false, 300 ms a model call";
  await bench.compare(title, work, { table }, { runs: 1 });
}
