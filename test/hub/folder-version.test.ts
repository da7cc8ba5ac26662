import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { lockFolder } from "../../src/hub/db/folder.js";
import { EMBEDDED_MAJOR, PGLITE_OF_MAJOR, readFolderMajor } from "../../src/hub/db/folder-version.js";
import { MIGRATIONS } from "../../src/hub/db/migrate.js";
import { openHub } from "../../src/hub/hub.js";
import { exportHub } from "../../src/hub/transfer/export.js";
import { ROOT, workspace } from "../support/command.js";
import { freshPlace, silentLog as log } from "../support/hub.js";

// scripts/hub-across.sh follows the refusal's commands on folders that PGlite 0.4 and 0.5 really wrote.

test.each([
  [
    17,
    /PostgreSQL 17.*\n {2}npm install .*pglite@0\.4\n.*hub export .* --pglite .*\n.*hub import .* --key-file /,
  ],
  [18, /pglite@0\.5\n/],
  [20, /PostgreSQL 20.*Use the mcp-verdict that made it/],
])("a folder of PostgreSQL %i is refused untouched, with a way across", async (major, message) => {
  const dataDir = workspace({ "hub-db/PG_VERSION": `${major}\n`, "hub-db/postmaster.pid": "" });
  const state = () =>
    [".", ...readdirSync(dataDir, { recursive: true })].map((name) => [
      name,
      statSync(join(dataDir, name)).ctimeMs,
    ]);
  const before = state();
  await expect(openHub({ dataDir, env: {}, log })).rejects.toThrow(message);
  await expect(exportHub(join(workspace(), "hub.gz"), { dataDir, log })).rejects.toThrow(message);
  expect(state()).toEqual(before);
});

test("the next holder of a folder removes what a killed import left", async () => {
  const folder = workspace({
    "hub-db.import/hub-db/PG_VERSION": "19",
    "export.sock": "",
    "secret.key": "Mine.",
  });
  await (await lockFolder(folder))();
  expect(readdirSync(folder)).toEqual(["secret.key"]);
});

test("--pglite takes only the PGlite that fits the folder", async () => {
  const dataDir = workspace({ "hub-db/PG_VERSION": "17\n" });
  for (const pglite of [ROOT, dataDir])
    await expect(exportHub(join(workspace(), "hub.gz"), { dataDir, log, pglite })).rejects.toThrow(
      /npm install --prefix .* @electric-sql\/pglite@0\.4$/,
    );
});

test("no PGlite in our range holds another PostgreSQL major, and --pglite reads a folder", async () => {
  const place = await freshPlace("embedded");
  onTestFinished(place.remove);
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  // Below 1.0, ^ and ~ stay within one minor.
  const [, minor] = /^[~^]?(0\.\d+)\.\d+$/.exec(dependencies["@electric-sql/pglite"]) ?? [];
  const why =
    "Every user would have to export and import their hub. If that is meant, say so in the changelog.";
  expect([minor, readFolderMajor(place.dataDir)], why).toEqual([
    PGLITE_OF_MAJOR[EMBEDDED_MAJOR],
    EMBEDDED_MAJOR,
  ]);

  const { header } = await exportHub(join(workspace(), "hub.gz"), { ...place, log, pglite: ROOT });
  expect(header.migrations.map(({ name }) => name)).toEqual(Object.keys(MIGRATIONS));
}, 60_000);
