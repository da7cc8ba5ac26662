import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { ROOT, workspace } from "../support/command.js";
import { filesIn, readYaml } from "./machine.js";

const recipes = (platform) => Object.entries(filesIn(join(ROOT, "examples/ci", platform)));
const ACTIONS = ["action.yml", "setup/action.yml"];

function lint(tool, args, files) {
  // scripts/test.sh puts the tools there if the machine has none.
  const env = { PATH: [join(ROOT, ".cache/tools/bin"), process.env.PATH].join(delimiter) };
  const { error, status, stdout, stderr } = spawnSync(tool, args, {
    cwd: workspace(files),
    env,
    encoding: "utf8",
  });
  if (error) throw new Error(`Cannot run ${tool}. scripts/test.sh installs it.`, { cause: error });
  return { status, output: stdout + stderr };
}

/** In a repository that holds the Actions and names them by path, so that their inputs and outputs are checked. */
function actionlint(workflows) {
  const local = (text) => text.replace(/YOUR_ORG\/mcp-verdict\/?(\w*)@main/g, "./$1");
  return lint("actionlint", ["-oneline"], {
    ".git/HEAD": "",
    ...Object.fromEntries(ACTIONS.map((path) => [path, readFileSync(join(ROOT, path))])),
    ...Object.fromEntries(workflows.map(([name, text]) => [`.github/workflows/${name}`, local(text)])),
  });
}

test("actionlint passes every workflow", () => {
  expect(actionlint(recipes("github"))).toEqual({ status: 0, output: "" });
});

test("actionlint would notice a wrong input, a wrong output and a careless script", () => {
  const steps = [
    { id: "evals", uses: "YOUR_ORG/mcp-verdict@main", with: { suite: "a" } },
    { run: "ls $REPORT", env: { REPORT: "${{ steps.evals.outputs.reports }}" } },
  ];
  const { output } = actionlint([
    ["bad.yml", stringify({ on: "push", jobs: { a: { "runs-on": "ubuntu-latest", steps } } })],
  ]);
  for (const fault of ['input "suite"', 'property "reports"', "SC2086"]) expect(output).toContain(fault);
});

test("shellcheck passes the install script and every GitLab job", () => {
  const jobs = recipes("gitlab").flatMap(([file, text]) =>
    Object.entries(parse(text)).map(([name, { before_script = [], script = [] }]) => [
      `${file}-${name}`,
      [...before_script, ...script].join("\n"),
    ]),
  );
  const files = { ...Object.fromEntries(jobs), install: readFileSync(join(ROOT, "action/install.sh")) };
  expect(lint("shellcheck", ["--shell", "bash", ...Object.keys(files)], files)).toEqual({
    status: 0,
    output: "",
  });
});

test("no expression is pasted into a script, and no script asks a registry for mcp-verdict", () => {
  const steps = [
    ...ACTIONS.flatMap((path) => readYaml(path).runs.steps),
    ...recipes("github").flatMap(([, text]) => Object.values(parse(text).jobs).flatMap((job) => job.steps)),
  ];
  expect(steps.filter(({ run }) => run?.includes("${{"))).toEqual([]);
  for (const [, text] of [...recipes("github"), ...recipes("gitlab")])
    expect(text).not.toMatch(/\bnpx\b|npm (i|install|exec|x)\b.* mcp-verdict\b/);
});

test("the CI page names each recipe, which both platforms have", () => {
  const page = readFileSync(join(ROOT, "docs/ci.md"), "utf8");
  const named = [...page.matchAll(/`([\w-]+\.yml)` \|$/gm)].map(([, name]) => name).sort();
  for (const platform of ["github", "gitlab"])
    expect(
      recipes(platform)
        .map(([name]) => name)
        .sort(),
    ).toEqual(named);
});
