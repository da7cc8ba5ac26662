import { expect, test } from "vitest";
import { expectExit, project } from "../cli/harness.js";
import { obedient } from "../support/engine.js";
import { tracker } from "../support/tracker.js";

const SOURCE = `schemaVersion: 3
defaults: { model: anthropic/claude-haiku-4.5, iterations: 1 }
cases:
  - id: closes
    setup: [{ tool: file, save: { key: /issue/key } }]
    prompt: 'close {"key":"{{key}}"}'
    calls: [{ tool: close, with: { key: "{{key}}" } }]
    verify: [{ tool: get, arguments: { key: "{{key}}" }, result: { issue: { key: "{{key}}", state: shut } } }]
    teardown: [{ tool: remove, arguments: { key: "{{key}}" } }]
`;

test("a resume tears down what a killed run made, and a regrade finds the saved values again", async () => {
  const { tools, issues } = tracker();
  let child: { kill(signal: string): unknown } | undefined;
  const script = (view) => (child ? new Promise(() => child?.kill("SIGKILL")) : obedient(view));
  const { run, start, write, server } = await project({ files: { "s.yaml": SOURCE }, tools, script });
  const killed = start("test s.yaml");
  child = killed.child;
  await killed.done;
  child = undefined;
  expect([...issues.keys()]).toEqual(["BUG-1"]);
  expectExit(await run("test --resume"), 1);
  expect(issues.size).toBe(0);

  server.calls.length = 0;
  write("s.yaml", SOURCE.replace("shut", "closed"));
  expectExit(await run("test --regrade"), 0);
  expect(server.calls).toEqual([]);
});

test("mutate breaks a tool for the model, and not for the case's own steps", async () => {
  const { tools, issues } = tracker();
  const source = SOURCE.replace("shut", "open")
    .replaceAll(/\bclose\b/g, "get")
    .replace("    calls", "    answer: BUG\n    calls");
  const { run } = await project({ files: { "s.yaml": source }, tools });
  const { breakages } = (await run("mutate s.yaml")).json();
  expect([...new Set(breakages.map(({ outcome }) => outcome)), issues.size]).toEqual(["caught", 0]);
});

test("a resume and a regrade know what an earlier iteration left", async () => {
  const source = `schemaVersion: 3
defaults: { model: anthropic/claude-haiku-4.5, iterations: 1 }
cases:
  - id: files
    phrasings: [file, Hello]
    verify: [{ tool: get, arguments: { key: BUG-1 }, result: { issue: { state: new } } }]
`;
  let child: { kill(signal: string): unknown } | undefined;
  const script = (view) =>
    child && view.prompt === "Hello" ? new Promise(() => child?.kill("SIGKILL")) : obedient(view);
  const { run, start, write } = await project({ files: { "s.yaml": source }, ...tracker(), script });
  const killed = start("test s.yaml --concurrency 1");
  child = killed.child;
  await killed.done;
  child = undefined;
  expectExit(await run("test --resume"), 1);

  write("s.yaml", source.replace("new", "open"));
  const regraded = await run("test --regrade");
  expectExit(regraded, 5);
  expect(regraded.stdout).toContain("an earlier iteration left");

  write("s.yaml", `${source}    assertions: [{ type: toolNeverCalled, toolName: flie }]\n`);
  expectExit(await run("test --regrade"), 2);
});

test("a regrade leaves out a case whose calls now save another value for a later step", async () => {
  const verify = 'verify: [{ tool: get, arguments: { key: "{{key}}" }, error: true }]';
  const source = (pointer: string) => `schemaVersion: 3
defaults: { model: anthropic/claude-haiku-4.5, iterations: 1 }
cases:
  - { id: used, prompt: file, calls: [{ tool: file, save: { key: ${pointer} } }], ${verify} }
  - { id: unused, prompt: file, calls: [{ tool: file, save: { key: ${pointer} } }] }
`;
  const { run, write } = await project({ files: { "s.yaml": source("/issue") }, ...tracker() });
  expectExit(await run("test s.yaml"), 0);
  write("s.yaml", source("/issue/key"));
  expect((await run("test --regrade")).json().run.partial).toMatch(
    /1 case would now run differently.*: used/,
  );
});
