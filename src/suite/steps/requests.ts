import { isObject, type JsonObject, mapValues, textOrJson } from "../../core/json.js";
import type { ContentBlock } from "../../core/tools.js";
import type { DirectRead } from "./define.js";

export function resourceRequest({ serverName, uri }: { serverName: string; uri: string }): DirectRead {
  return {
    serverName,
    method: "resources/read",
    params: { uri },
    async send(connection, signal) {
      const contents = await connection.readResource(uri, signal);
      return { content: contents.map((resource) => ({ type: "resource", resource })) };
    },
  };
}

function blockOf(message: unknown): ContentBlock {
  const { role, content } = isObject(message) ? message : {};
  const isBlock = isObject(content) && typeof content.type === "string";
  if (isBlock && (role === "user" || role === "assistant")) return { ...(content as ContentBlock), role };
  // The code makes it the server's answer, and no lost connection.
  throw Object.assign(new Error("A message of the prompt lacks its role or its content block."), {
    code: -32603,
  });
}

export function promptRequest(step: {
  serverName: string;
  promptName: string;
  arguments?: JsonObject;
}): DirectRead {
  // The protocol allows only text as the arguments of a prompt.
  const params = { name: step.promptName, arguments: mapValues(step.arguments ?? {}, textOrJson) };
  return {
    serverName: step.serverName,
    method: "prompts/get",
    params,
    async send(connection, signal) {
      const { messages } = (await connection.getPrompt?.(params, signal)) ?? {};
      return { content: Array.isArray(messages) ? messages.map(blockOf) : [] };
    },
  };
}
