import { messageOf } from "../../core/errors.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { callsOf } from "../../core/transcript.js";
import { toolOf } from "../../grading/evidence.js";
import { hasOwnMeta, parseResource, settingsOf } from "../../servers/widgets/resource.js";
import { widgetUri } from "../../servers/widgets/tool-meta.js";
import type { Turn } from "../conversation/prompt-facts.js";
import type { MCPClientManager } from "../manager/manager.js";
import type { EvalWidgetSnapshot } from "../types.js";
import { warnOnce } from "../wording.js";

/** A server need not list the resource, nor have a list that can be used. */
async function listedEntry(
  manager: MCPClientManager,
  server: string,
  uri: string,
): Promise<JsonObject | undefined> {
  const list = await manager.listResources(server).catch(() => undefined);
  return list?.resources.find((each) => each.uri === uri);
}

/** The widget of each call that has one. One that cannot be read is left out, with a warning. */
export async function widgetSnapshots(manager: MCPClientManager, turn: Turn): Promise<EvalWidgetSnapshot[]> {
  const snapshots: EvalWidgetSnapshot[] = [];
  for (const call of callsOf(turn.entries)) {
    const tool = toolOf(call, turn);
    const uri = tool && widgetUri(tool);
    if (!tool || !uri || call.outcome.kind !== "result") continue;
    try {
      const { contents } = await manager.readResource(tool.server, { uri });
      const listed = hasOwnMeta(uri, contents) ? undefined : await listedEntry(manager, tool.server, uri);
      const widget = parseResource(uri, contents, listed);
      if (typeof widget === "string") throw new Error(widget);
      const ui = settingsOf(uri, contents, listed);
      snapshots.push({
        toolCallId: call.id,
        toolName: tool.name,
        protocol: "mcp-apps",
        serverId: tool.server,
        resourceUri: uri,
        toolMetadata: tool._meta ?? {},
        widgetCsp: widget.domains ?? null,
        widgetPermissions: isObject(ui.permissions) ? ui.permissions : null,
        widgetPermissive: false,
        prefersBorder: ui.prefersBorder !== false,
        widgetHtml: widget.html,
      });
    } catch (error) {
      warnOnce(`The widget of ${tool.name} could not be read: ${messageOf(error)}`);
    }
  }
  return snapshots;
}
