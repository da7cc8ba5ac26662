import { EvalTest, HostRunner, type RunVerdict, runSuiteFile } from "mcp-verdict";
import { matchToolCalls } from "mcp-verdict/matchers";
import * as predicates from "mcp-verdict/predicates";

export async function verdictOf(suite: string): Promise<RunVerdict> {
  const result = await runSuiteFile(suite, { servers: { notes: { config: { command: "node" } } } });
  // @ts-expect-error: a misspelt option
  await runSuiteFile(suite, { servers: {}, iteration: 3 });
  // @ts-expect-error: the result is typed, not `any`
  result.passed.toFixed();
  return result.verdict;
}

export const runner = () => new HostRunner({ tools: [], model: "openai/gpt-5.5", apiKey: process.env.KEY });

export const test = new EvalTest({
  id: "c_reads",
  name: "reads",
  test: async (executor) => matchToolCalls(["read_note"], (await executor.run("Read it.")).toolsCalled()),
});

if (Object.keys(predicates).length === 0) throw new Error("mcp-verdict/predicates exports nothing.");
