import { PGlite } from "@electric-sql/pglite";
import { afterAll, expect, test, vi } from "vitest";
import { DATABASE_FOLDER } from "../../src/hub/db/folder.js";
import { Statements } from "../../src/hub/db/statements.js";
import { freshPlace } from "../support/hub.js";

const place = await freshPlace("embedded");
const pglite = await PGlite.create(`${place.dataDir}/${DATABASE_FOLDER}`);
const statements = new Statements(pglite);
const rowsOf = async (text, ...values) => (await statements.query(text, values)).rows;
afterAll(place.remove);

test("a statement that comes again takes one call of PostgreSQL", async () => {
  const text = "select $1::int + 1 as next, $2::text[] as list, $3::bool as flag";
  await rowsOf(text, 0, [], true);
  const calls = vi.spyOn(pglite, "execProtocolRawSync");
  expect(await rowsOf(text, 1, ['"', null], undefined)).toEqual([{ next: 2, list: ['"', null], flag: null }]);
  expect(calls).toHaveBeenCalledOnce();
});

test("every use is planned for its own values and for the table as it is", async () => {
  const text = "select value from settings where name = $1";
  for (let use = 0; use < 12; use++) {
    await rowsOf(text, "a");
    expect(
      await rowsOf("select generic_plans from pg_prepared_statements where statement = $1", text),
    ).toEqual([{ generic_plans: 0 }]);
  }
});

test("statements of any number and length get their own results, at once too, and few are kept", async () => {
  const numbers = Array.from({ length: 500 }, (_, at) => at % 230);
  const textOf = (number) => `select ${number} as number${" ".repeat(number % 50 ? 0 : 5000)}`;
  const results = await Promise.all(numbers.flatMap((number) => [rowsOf(textOf(number)), rowsOf(textOf(0))]));
  expect(results.flat()).toEqual(numbers.flatMap((number) => [{ number }, { number: 0 }]));
  expect((await rowsOf("select from pg_prepared_statements")).length).toBeLessThanOrEqual(200);
});

test("after an error of parsing, of a value or of a row, the session goes on", async () => {
  await expect(rowsOf("select nothing")).rejects.toMatchObject({ code: "42703" });
  const text = "select 6 / (random() * 0 + $1::int)::int as part";
  await expect(rowsOf(text, "a")).rejects.toMatchObject({ code: "22P02" });
  await rowsOf("begin");
  await expect(rowsOf(text, 0)).rejects.toMatchObject({ code: "22012" });
  await expect(rowsOf(text, 2)).rejects.toMatchObject({ code: "25P02" });
  await rowsOf("rollback");
  expect(await rowsOf(text, 2)).toEqual([{ part: 3 }]);
});

test("a column that a migration adds is read", async () => {
  await statements.script("create table notes as select 1 as a");
  expect(await rowsOf("select * from notes")).toEqual([{ a: 1 }]);
  await statements.script("alter table notes add b int");
  expect(await rowsOf("select * from notes")).toEqual([{ a: 1, b: null }]);
});

test("a script beside a query leaves no two statements with one name", async () => {
  const numberOf = async (number) => (await rowsOf(`select ${number} as number`))[0].number;
  for (let ticks = 0; ticks < 40; ticks++) {
    await statements.script("select");
    await numberOf(0);
    const script = statements.script("select");
    for (let tick = 0; tick < ticks; tick++) await undefined;
    await Promise.all([script, numberOf(1)]);
    expect([await numberOf(2), await numberOf(1)]).toEqual([2, 1]);
  }
});

test("a closed database says so", async () => {
  await pglite.close();
  await expect(rowsOf("select 1")).rejects.toThrow("The database is closed.");
});
