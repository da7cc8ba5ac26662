import { expect, test } from "vitest";
import { prompt, suite, testCase } from "../support/suite.js";
import { expectExit, project, verdictsOf } from "./harness.js";

const caseWith = (id, assertion) => ({ ...testCase(id, [prompt("count")]), assertions: [assertion] });

test.each([
  [{ type: "responseNotContains" }, "write { type: not, assertion: { type: answer, answer: TEXT } }."],
  [{ type: "toolResultDoesNotContain" }, 'use "toolResultMatches" with min: 0 and max: 0.'],
  [{ type: "toolNotCalledWith" }, 'use "toolInputMatches" with min: 0 and max: 0.'],
  [{ type: "toolErrors" }, 'To forbid errors, use "noToolErrors".'],
  [{ type: "toolCalledAfter" }, "the other way round."],
  [{ type: "toolCalled" }, 'Did you mean "toolCalledAtLeastOnce"?'],
  [{ type: "toolLatencyOver" }, "The types are listed in docs/assertions.md."],
  [{ type: "responseContains", needle: "a", caseInsensitive: true }, 'Write "caseSensitive: false" instead.'],
])("%o is answered with the way to say it", async (assertion, advice) => {
  const { run } = await project({ files: { "s.yaml": suite([caseWith("c", assertion)]) } });
  const result = await run("test s.yaml --format human");
  expectExit(result, 2);
  expect(result.stderr).toContain(advice);
});

test("the advised ways to forbid a text work", async () => {
  const cases = ["jars", "jam"].flatMap((text) => [
    caseWith(`answer_${text}`, { type: "not", assertion: { type: "answer", answer: text } }),
    caseWith(`result_${text}`, { type: "toolResultMatches", patterns: [text], min: 0, max: 0 }),
  ]);
  const { run } = await project({ files: { "s.yaml": suite(cases) } });
  expect(verdictsOf((await run("test s.yaml")).json())).toEqual({
    answer_jars: "failed",
    result_jars: "failed",
    answer_jam: "passed",
    result_jam: "passed",
  });
});

test.each([
  ["test pass.yaml --iteration 2", '"--iterations"'],
  ["tset", '"test"'],
  ["server docter", '"doctor"'],
  ["test pass.yaml --no-iterations 2", undefined],
  ["test pass.yaml --no-quiet", undefined],
  ["server import", undefined],
])("%s suggests %s", async (line, meant) => {
  const result = await (await project()).run(line);
  expectExit(result, 2);
  expect(/Did you mean (.*)\?/.exec(result.error().message)?.[1]).toBe(meant);
});
