import { isObject, type JsonObject, ownMember } from "../../core/json.js";
import type { ToolDefinition } from "../../core/tools.js";
import type { ToolWording, Variant } from "../../core/variant.js";

export function argumentSchemasOf({ inputSchema }: ToolDefinition): JsonObject {
  return isObject(inputSchema) && isObject(inputSchema.properties) ? inputSchema.properties : {};
}

function withArguments(tool: ToolDefinition, wordings: ToolWording["arguments"]): unknown {
  if (!wordings || !isObject(tool.inputSchema)) return tool.inputSchema;
  const properties = Object.entries(argumentSchemasOf(tool)).map(([name, schema]) => {
    const wording = ownMember(wordings, name);
    // `true` is the schema that takes anything.
    return [name, wording && schema ? { ...(isObject(schema) && schema), ...wording } : schema];
  });
  return { ...tool.inputSchema, properties: Object.fromEntries(properties) };
}

/** The tools as the model is shown them. One that the variant leaves alone stays the same object. */
export function reworded(tools: readonly ToolDefinition[], variant: Variant): ToolDefinition[] {
  return tools.flatMap((tool) => {
    const wording = ownMember(variant.tools, tool.name);
    if (!wording) return tool;
    const { hidden, name = tool.name, description = tool.description } = wording;
    return hidden ? [] : { ...tool, name, description, inputSchema: withArguments(tool, wording.arguments) };
  });
}

/** `undefined` leaves the server its own. */
export function instructionsUnder(variant: Variant | undefined, server: string): string | undefined {
  const given = variant?.instructions;
  return typeof given === "string" ? given : ownMember(given, server);
}
