import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { expect, onTestFinished, test, vi } from "vitest";
import { program } from "../../src/cli/command-tree.js";
import { registerCommands } from "../../src/cli/register.js";
import { bindRuns, planRuns } from "../../src/cli/run/prepare.js";
import { rerunCommand } from "../../src/cli/run/rerun.js";
import { checkName } from "../../src/hub/github/names.js";
import { advise } from "../../src/options/advice.js";
import { ended, hubFor, P, reads, startBackends } from "../hub/worker-support.js";
import { ROOT, workspace } from "../support/command.js";
import { bench } from "../support/engine.js";
import { prompt, suite, testCase } from "../support/suite.js";

// Rows that no other file knows of.
vi.mock("../../src/options/table.js", async (original) => {
  const table = await original();
  const { countUpTo, SWITCH } = await import("../../src/options/kinds.js");
  const { option } = await import("../../src/options/row.js");
  const flag = { group: "how", commands: ["test", "mutate"], rerun: "shown" };
  const napMs = option(countUpTo(90), {
    library: true,
    default: 7,
    flag: { ...flag, usage: "--nap-time <ms>", help: "how long to nap" },
    hosted: { wire: "napMillis", kind: countUpTo(50), checkName: "nap: {} ms" },
  });
  const chime = option(SWITCH, {
    library: false,
    flag: { ...flag, commands: ["test"], usage: "--no-chime", help: "end in silence" },
    hosted: false,
  });
  return { ...table, RUN_OPTIONS: { ...table.RUN_OPTIONS, napMs, chime } };
});

/** The settings of every run that reached a server. */
const seen = vi.hoisted(() => []);
vi.mock("../../src/engine/setup/connections.js", async (original) => {
  const real = await original();
  const connectAll = (plan, ...rest) => {
    seen.push(plan.settings);
    return real.connectAll(plan, ...rest);
  };
  return { ...real, connectAll };
});

registerCommands();
const commandAt = (path) =>
  path.split(" ").reduce((parent, name) => parent.commands.find((each) => each.name() === name), program);
const HELLO = suite([testCase("a", [prompt("Hi!")])]);

test.each(["test", "mutate"])(
  "a new row is a flag of %s, with its help, check and rerun form",
  async (name) => {
    const { server, api } = await bench([]);
    for (const [variable, value] of Object.entries(api.env)) vi.stubEnv(variable, value);
    onTestFinished(() => void vi.unstubAllEnvs());
    const command = commandAt(name);
    const prepare = async (...words) => {
      command.parseOptions(["--url", server.url, ...words]);
      const flags = command.opts();
      return bindRuns(
        await planRuns([{ file: "s.yaml", text: HELLO }], flags, new AbortController().signal),
        flags,
      );
    };
    expect(command.helpInformation()).toMatch(/--nap-time <ms> +how long to nap \(default: 7\)/);
    expect((await prepare())[0].plan.settings.napMs).toBe(7);
    await expect(prepare("--nap-time", "91")).rejects.toThrow(
      "--nap-time: must be a whole number from 1 to 90",
    );
    const prepared = await prepare("--nap-time", "60");
    expect(prepared[0].plan.settings.napMs).toBe(60);
    expect(rerunCommand(command.opts(), prepared)("s.yaml", "a")).toContain(" --nap-time 60 ");
  },
);

test("a new row is an option of the library", async () => {
  const { run } = await bench([]);
  await run(HELLO, { napMs: 60 });
  expect(seen.at(-1).napMs).toBe(60);
  await expect(run(HELLO, { napMs: 91 })).rejects.toThrow(
    "options.napMs: must be a whole number from 1 to 90",
  );
});

test("a new row goes from `cloud eval run` through the launch API to the worker", async () => {
  const hub = await hubFor(await startBackends());
  const file = join(workspace({ "s.yaml": suite([reads("a")]) }), "s.yaml");
  const printed = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  const hubFlags = ["--api-url", hub.apiUrl, "--api-key", hub.apiKey, "--format", "json"];
  await program
    .parseAsync(["cloud", "eval", "run", "--file", file, "--nap-time", "40", ...hubFlags], { from: "user" })
    .finally(() => printed.mockRestore());
  const [{ id, suiteId }] = (await hub.api.get(`${P}/eval-runs`)).items;
  await ended(hub.api, `${P}/eval-runs/${id}`);
  expect(seen.at(-1)).toMatchObject({ napMs: 40, audience: "hub" });

  expect(() => commandAt("cloud eval run").parseOptions(["--nap-time", "60"])).toThrow("from 1 to 50");
  const refused = await hub.api.send("POST", `${P}/eval-runs`, { suiteId, napMillis: 60 });
  expect([refused.status, refused.body.message]).toEqual([400, expect.stringContaining("napMillis")]);
  const { paths } = await hub.api.get("/openapi.json");
  const [, { post }] = Object.entries(paths).find(([path]) => path.endsWith("/eval-runs"));
  expect(post.requestBody.content["application/json"].schema.properties.napMillis).toEqual({
    type: "integer",
    minimum: 1,
    maximum: 50,
    description: "How long to nap",
  });
  expect(checkName("s", { servers: [] }, { napMillis: 40 })).toBe("s (nap: 40 ms)");
});

test("advice names a new row as each audience writes it", () => {
  const fix = { option: "napMs", value: 5, say: "Use {}." };
  expect(["command", "library", "evals", "hub"].map((audience) => advise(audience, fix))).toEqual([
    "Use --nap-time 5.",
    "Use napMs: 5 (--nap-time 5).",
    "Use napMs: 5.",
    "Use --nap-time 5.",
  ]);
});

test("a row for one command alone is in no other interface", async () => {
  const hasIt = (path) => commandAt(path).helpInformation().includes("--no-chime");
  expect(["test", "mutate", "cloud eval run"].map(hasIt)).toEqual([true, false, false]);
  await expect((await bench([])).run(HELLO, { chime: false })).rejects.toThrow('"chime" is not known');
  const rerun = (chime) => rerunCommand({ chime }, [])("s.yaml", "a");
  expect([rerun(true), rerun(false)]).toEqual([
    "mcp-verdict test s.yaml --case a",
    "mcp-verdict test s.yaml --case a --no-chime",
  ]);
  expect(advise("library", { option: "chime", say: "Use {}." })).toBe("");
});

test("a row with a part left out does not compile, nor does a command that leaves a raw flag unconverted", async () => {
  mkdirSync(join(ROOT, "node_modules/.cache"), { recursive: true });
  const folder = mkdtempSync(join(ROOT, "node_modules/.cache/options-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const flag = 'usage: "--x", help: "x", group: "how", commands: ["test"]';
  const whole = [
    `option(SWITCH, { library: true, flag: { ${flag}, rerun: "shown" }, hosted: { wire: "x", checkName: false } });`,
    "optionsOfLocalFlags({ maxCost: 1 }, { inference: {}, importApprovals: [], prices: {}, variants: [], agents: [] });",
  ];
  const lacking = [
    "option(SWITCH, { library: true, flag: false });",
    "option(SWITCH, { library: true, hosted: false });",
    "option(SWITCH, { flag: false, hosted: false });",
    `option(SWITCH, { library: true, flag: { ${flag} }, hosted: false });`,
    'option(SWITCH, { library: true, flag: false, hosted: { wire: "x" } });',
    "option(SWITCH, { library: true, flag: false, hosted: false, default: 1 });",
    "optionsOfLocalFlags({}, { inference: {}, importApprovals: [] });",
  ];
  const source = [
    'import { optionsOfLocalFlags } from "../../../src/options/flags.js";',
    'import { SWITCH } from "../../../src/options/kinds.js";',
    'import { option } from "../../../src/options/row.js";',
    ...whole,
    ...lacking.map((line) => `// @ts-expect-error\n${line}`),
  ];
  writeFileSync(join(folder, "rows.mts"), source.join("\n"));
  const config = { extends: "../../../tsconfig.json", include: [], files: ["rows.mts"] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const outcome = await promisify(execFile)(process.execPath, [tsc, "-p", folder]).catch((error) => error);
  expect([outcome.stdout, outcome.code]).toEqual(["", undefined]);
});

test("the published types keep a row's comment", () => {
  expect(readFileSync(join(ROOT, "dist/types/options/table.d.ts"), "utf8")).toMatch(
    /\/\*\* Model calls for one prompt\. Default 10\. \*\/\s+maxSteps:/,
  );
});

test("--help loads neither zod nor the engine", async () => {
  const { metafile } = await build({
    entryPoints: ["src/cli/main.ts"],
    absWorkingDir: ROOT,
    ...{ bundle: true, write: false, metafile: true, format: "esm", platform: "node", packages: "external" },
    plugins: [
      {
        name: "static-imports",
        setup: ({ onResolve }) =>
          onResolve({ filter: /./ }, ({ kind }) =>
            kind === "dynamic-import" ? { external: true } : undefined,
          ),
      },
    ],
  });
  const loaded = Object.values(metafile.inputs).flatMap(({ imports }) =>
    imports.filter(({ kind }) => kind === "import-statement").map(({ path }) => path),
  );
  expect(loaded).toContain("src/options/table.ts");
  expect(loaded.filter((path) => /^zod|^src\/engine/.test(path))).toEqual([]);
});
