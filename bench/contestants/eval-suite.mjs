// The script that measures the MCPJam SDK, with our library as its import.
import { join } from "node:path";
import { mcpjam } from "./entries.mjs";

export function evalSuite(isolation) {
  const { prepare, read } = mcpjam();
  return {
    label: isolation ? `EvalSuite, isolation: ${isolation}` : "EvalSuite",
    read,
    prepare(run) {
      const entry = join(run.product, "dist/index.js");
      return prepare({ ...run, write: (name, input) => run.write(name, { ...input, entry, isolation }) });
    },
  };
}
