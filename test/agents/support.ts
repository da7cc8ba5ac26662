import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { type RunSuiteFileOptions, runSuiteFile } from "../../src/sdk/index.js";
import { type AgentScript, obeying, startAgentModel } from "../support/agent-model.js";
import { startMcpServer, type TestTool } from "../support/mcp-server.js";

/** The pinned copy that `scripts/test.sh` installs. */
const CLAUDE = fileURLToPath(new URL("../../.cache/agents/node_modules/.bin/claude", import.meta.url));

export const obey = obeying("mcp__jars__");

export function suiteOf(...cases: object[]): string {
  const defaults = { iterations: 1 };
  return JSON.stringify({ schemaVersion: 3, defaults, cases });
}

/** Claude Code with a home of its own, a server and a model. `before` is shell code that runs ahead of it. */
export async function agentBench(tools: TestTool[], script: AgentScript = obey, before = "") {
  if (!existsSync(CLAUDE))
    throw new Error(
      "The tests' own copy of Claude Code is missing. Run scripts/test.sh once, which installs it.",
    );
  const [server, model] = await Promise.all([startMcpServer(tools), startAgentModel(script)]);
  const dir = mkdtempSync(join(tmpdir(), "agent-test-"));
  onTestFinished(async () => {
    await Promise.all([server.close(), model.close()]);
    rmSync(dir, { recursive: true });
  });
  const [command, HOME] = [join(dir, "claude"), join(dir, "home")];
  mkdirSync(HOME);
  writeFileSync(command, `#!/bin/sh\necho $$ > ${dir}/pid\n${before}\nexec "${CLAUDE}" "$@"\n`);
  chmodSync(command, 0o755);
  const agent = {
    name: "claude-code" as const,
    command,
    env: { HOME, PATH: "/usr/bin:/bin", ...model.env() },
  };
  const run = (source: string, more: Partial<RunSuiteFileOptions> = {}) =>
    runSuiteFile(source, { servers: server.servers, agents: [agent], ...more });
  return { server, model, dir, agent, run };
}
