import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";
import { NODE_FLAGS } from "./test/support/node-flags.js";

const files = readdirSync(join(import.meta.dirname, "test"), { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".test.ts"))
  .map((name) => `test/${name.replaceAll("\\", "/")}`);
/** A mocked module would outlive its file in a shared worker. */
const mocking = files.filter((file) =>
  /\bvi\.(mock|doMock)\(/.test(readFileSync(join(import.meta.dirname, file), "utf8")),
);

/** With no earlier run to go by, Vitest starts the shortest files last, and these are short but slow. */
const SLOW =
  /\/test\/(docs|cli|ci|cloud|record|widgets|integers)\/|bounded|large|property|widgets|hub\/(start|worker)/;

class SlowFirst extends BaseSequencer {
  override async sort(specs: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ project, moduleId }: TestSpecification): number =>
      project.config.isolate || SLOW.test(moduleId) ? 0 : 1;
    return (await super.sort(specs)).toSorted((a, b) => rank(a) - rank(b));
  }
}

const common = {
  execArgv: NODE_FLAGS,
  testTimeout: 60_000,
  hookTimeout: 60_000,
  env: {
    // With a developer's own key and hub, every run of an EvalTest would upload.
    MCPJAM_API_KEY: "",
    MCPJAM_BASE_URL: "",
    MCPJAM_API_URL: "",
    // Node reads these certificates at every start, and the tests stay on this machine.
    NODE_EXTRA_CA_CERTS: "",
  },
};

export default defineConfig({
  test: {
    // Many tests wait for a process or a timer, which would leave a core idle.
    maxWorkers: availableParallelism() + 2,
    sequence: { sequencer: SlowFirst },
    // With `extends`, a project would keep the number above and ignore --maxWorkers.
    projects: [
      { test: { ...common, name: "isolated", include: mocking } },
      {
        test: {
          ...common,
          name: "shared",
          include: ["test/**/*.test.ts"],
          exclude: mocking,
          isolate: false,
          setupFiles: ["test/support/fresh-file.ts"],
        },
      },
    ],
  },
});
