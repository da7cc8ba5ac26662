import { createWriteStream, readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { expect, test } from "vitest";
import { fromJson, toJson } from "../../src/core/exact-json.js";
import { fromJsonBytes } from "../../src/core/large-json.js";
import { assembleRunSet } from "../../src/report/assemble.js";
import { reportJsonPieces } from "../../src/report/json.js";
import { cloudIn } from "../cloud/support.js";
import { command, workspace } from "../support/command.js";
import { startHub } from "../support/hub.js";
import { INGEST, stored } from "../upload/support.js";
import { fail, pass, report, row } from "./fixtures.js";

test.each([true, false])(
  "a report's pieces are its JSON, and none holds two iterations (indent: %s)",
  (indent) => {
    const run = report([row("c_one", [pass(), fail()]), row("c_two", [pass()])]);
    const set = assembleRunSet([run, run], [], 1);
    const pieces = [...reportJsonPieces(set, { transcripts: true, indent })];
    expect(pieces.join("")).toBe(`${toJson(set, indent ? 2 : 0)}\n`);
    expect(pieces.filter((piece) => piece.includes("iterationNumber"))).toHaveLength(6);
  },
);

test("JSON that is read in pieces is what it is when read whole", () => {
  const json = ` {"a,\\":[": [1, {"__proto__": {"é\\\\": "]}"}}, [], 12345678901234567890], "b" : {"c": null}}\n`;
  expect(toJson(fromJsonBytes(Buffer.from(json), 4))).toBe(toJson(fromJson(json)));
});

test.each(['{"a":1,}', '{"a":1:2}', '{"a"}', "{1:2}", '[1,"2]', "[1:2]", "[[1,2]", "[1],[2]", '{"a":[1,2}}'])(
  "%s is refused in pieces too",
  (json) => expect(() => fromJsonBytes(Buffer.from(json), 2)).toThrow(SyntaxError),
);

test("gate, compare and upload read a report of more than 64 MB", { timeout: 120_000 }, async () => {
  const transcript = [{ kind: "prompt" as const, step: 0, text: "jam ".repeat(850_000) }];
  const run = report(Array.from({ length: 20 }, (_, at) => row(`c${at}`, [pass({ transcript })])));
  const cwd = workspace({ "base.json": report([row("c0", [pass()])]) });
  const path = join(cwd, "big.json");
  await pipeline(reportJsonPieces(run, { transcripts: true }), createWriteStream(path));
  expect((await command(["gate", "big.json"], { cwd })).code).toBe(0);
  expect(
    (await command(["compare", "base.json", "-"], { cwd, input: readFileSync(path, "utf8") })).code,
  ).toBe(0);

  const hub = await startHub();
  try {
    const { runId } = (await cloudIn(cwd, hub.env).ok("eval upload big.json")).json();
    expect((await (await stored(hub, runId)).traceOf(19))[0].text).toHaveLength(3_400_000);

    const add = ({ api }, more) =>
      api.send("POST", `${INGEST}/local-report/transcripts`, {
        runId,
        transcripts: [{ position: 0, entries: [], ...more }],
      });
    expect((await add(hub, {})).body).toEqual({ ok: true, added: 0 });
    expect((await add(hub, { position: 20 })).status).toBe(404);
    expect((await add(hub, { entries: [{ kind: "call" }] })).status).toBe(400);
    expect((await add(await hub.addUser("member"), {})).status).toBe(404);
  } finally {
    await hub.close();
  }

  truncateSync(path, 67_500_000);
  expect((await command(["gate", "big.json"], { cwd })).stderr).toContain("cut short");
});
