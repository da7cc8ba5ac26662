import { toJson } from "../../core/exact-json.js";
import { isObject } from "../../core/json.js";
import type { ToolDefinition, ToolResult } from "../../core/tools.js";
import type { CallEntry } from "../../core/transcript.js";
import { matchValue, truthOf } from "../../grading/matcher/match.js";
import type { ToolMock } from "../../suite/keys/conversation.js";

const RESULT_KEYS = ["content", "structuredContent", "isError", "_meta"];

/** Data may well have a `content`, so a whole result has only a result's keys, and content blocks in it. */
function isWholeResult(value: unknown): value is Partial<ToolResult> {
  if (!isObject(value) || !Object.keys(value).every((key) => RESULT_KEYS.includes(key))) return false;
  const { content, structuredContent } = value;
  if (content === undefined) return structuredContent !== undefined;
  return (
    Array.isArray(content) && content.every((block) => isObject(block) && typeof block.type === "string")
  );
}

function resultOfMock({ result, error }: ToolMock, { outputSchema }: ToolDefinition): ToolResult {
  if (error !== undefined) return { content: [{ type: "text", text: error }], isError: true };
  if (typeof result === "string") return { content: [{ type: "text", text: result }] };
  if (isWholeResult(result)) return { content: [], ...result };
  return {
    content: [{ type: "text", text: toJson(result) }],
    // As the protocol asks of the real tool.
    ...(outputSchema !== undefined && { structuredContent: result }),
  };
}

/** The answer of the first mock that fits the call, or why it is not known whether one does. */
export function mockedAnswer(
  mocks: readonly ToolMock[] | undefined,
  { tool, arguments: args }: Pick<CallEntry, "tool" | "arguments">,
): { result?: ToolResult; problem?: string } {
  for (const mock of mocks ?? []) {
    if (mock.tool !== tool?.name) continue;
    const fits = mock.when === undefined || truthOf(matchValue(mock.when, args));
    if (fits === true) return { result: resultOfMock(mock, tool) };
    if (fits !== false)
      return { problem: `A mock of ${tool.name} may fit this call, so it was not sent. ${fits}` };
  }
  return {};
}
