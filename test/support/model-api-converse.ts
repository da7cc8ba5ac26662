import {
  checkTools,
  demand,
  flaggedInText,
  type Json,
  OpenCalls,
  Refused,
  type Turn,
  type Wire,
} from "./model-api-wire.js";

const FINISH = { truncated: "max_tokens", blocked: "guardrail_intervened", badCall: "malformed_tool_use" };

function turnsOf(messages: Json[], model: string): Turn[] {
  const calls = new OpenCalls();
  return messages.flatMap(({ role, content }, at): Turn[] => {
    demand(
      role === (at % 2 ? "assistant" : "user"),
      "A conversation must alternate between user and assistant.",
    );
    const [texts, uses, results] = ["text", "toolUse", "toolResult"].map((kind) =>
      content.flatMap((block) => block[kind] ?? []),
    );
    const resultTexts = results.flatMap((result) => result.content.flatMap((block) => block.text ?? []));
    demand(
      [...texts, ...resultTexts].every((text) => text.trim()),
      "The text field in the ContentBlock is blank.",
    );
    demand(
      model.includes("anthropic.") || texts.length === 0 || results.length === 0,
      "Conversation blocks and tool result blocks cannot be provided in the same turn.",
    );
    const answers = results.map((each) =>
      flaggedInText(calls.answer(each.toolUseId), each.content[0].text ?? ""),
    );
    calls.demandNone();
    for (const { toolUseId, name } of uses) {
      demand(/^[\w.:-]{1,64}$/.test(toolUseId), "toolUse.toolUseId failed to satisfy constraint");
      demand(/^[\w-]{1,64}$/.test(name), "toolUse.name failed to satisfy constraint");
      calls.open(toolUseId, name);
    }
    if (role === "assistant") return [{ role: "reply" }];
    return [...answers, ...texts.map((text) => ({ role: "prompt", text }))];
  });
}

/** Bedrock's Converse API. Its requests are authorized by the cloud's stand-in. */
export const converseWire: Omit<Wire, "authorize"> = {
  read(body, path) {
    const model = decodeURIComponent(/model\/([^/]+)\/converse$/.exec(path)?.[1] ?? "");
    const entries = body.toolConfig?.tools ?? [];
    demand(!body.toolConfig || entries.length > 0, "toolConfig.tools must have a length of at least 1");
    const whole = JSON.stringify(body);
    const points = whole.split('"cachePoint"').length - 1;
    demand(points <= 4, `A maximum of 4 blocks with cache_control may be provided. Found ${points}.`);
    if (points && !/anthropic\.|nova-/.test(model)) {
      const message = "You invoked an unsupported model or your request did not allow prompt caching.";
      throw new Refused(403, { message });
    }
    const { temperature, maxTokens } = body.inferenceConfig ?? {};
    demand(!(temperature > 1), "Value at 'inferenceConfig.temperature' must be less than or equal to 1");
    demand(
      body.additionalModelRequestFields?.reasoningConfig?.maxReasoningEffort !== "high" ||
        (temperature ?? maxTokens) === undefined,
      "temperature and maxTokens must be unset when the reasoning effort is high",
    );
    demand(
      model.includes("anthropic.") || !entries.some((entry) => entry.cachePoint),
      "Malformed input request: extraneous key [cachePoint] is not permitted.",
    );
    demand(body.toolConfig || !whole.includes('"toolUse"'), "The toolConfig field must be defined.");
    const tools = entries
      .flatMap((entry) => entry.toolSpec ?? [])
      .map(({ name, description, inputSchema }) => ({ name, description, schema: inputSchema.json }));
    demand(!tools.some((tool) => tool.description === ""), "description must have a length of at least 1");
    checkTools(tools, /^[\w-]{1,64}$/, ["oneOf", "anyOf", "allOf"]);
    const system = body.system.flatMap((block) => block.text ?? []).join("\n");
    return { model, system, tools, turns: turnsOf(body.messages, model) };
  },
  write({ text, calls, reasoning, finish, usage }) {
    const content = [
      ...(reasoning
        ? [{ reasoningContent: { reasoningText: { text: reasoning, signature: "c2lnbmVk" } } }]
        : []),
      ...(text ? [{ text }] : []),
      ...calls.map(({ id, name, json }) => ({ toolUse: { toolUseId: id, name, input: JSON.parse(json) } })),
    ];
    return {
      output: { message: { role: "assistant", content } },
      stopReason: FINISH[finish] ?? (calls.length > 0 ? "tool_use" : "end_turn"),
      usage: {
        inputTokens: usage.input - usage.cacheRead - usage.cacheWrite,
        outputTokens: usage.output,
        totalTokens: usage.input + usage.output,
        cacheReadInputTokens: usage.cacheRead,
        cacheWriteInputTokens: usage.cacheWrite,
      },
    };
  },
};
