// The tools that a host adds to the servers'. Their names and arguments are the host's; the wording is ours.
import type { JsonObject } from "../../core/json.js";
import type { ToolDefinition } from "../../core/tools.js";
import type { HostAction } from "../../core/transcript.js";
import type { HostProfile, ResourceRules, SearchRules } from "./profile.js";

export interface OwnTool extends ToolDefinition {
  action: HostAction;
}

function own(
  action: HostAction,
  name: string,
  description: string,
  properties: JsonObject,
  required: string[] = [],
): OwnTool {
  return { action, server: "", name, description, inputSchema: { type: "object", properties, required } };
}

const text = (description: string): JsonObject => ({ type: "string", description });

function searchTool({ toolName, limitArgument, defaultLimit, listsNames }: SearchRules): OwnTool {
  const query = `Words for what the tool should do${listsNames ? ', or "select:" and names with commas between them' : ""}.`;
  return own(
    "search",
    toolName,
    "The connected servers have more tools than you can see. This looks among them and loads those that fit, which you can then call.",
    {
      query: text(query),
      [limitArgument]: { type: "number", description: `The most to load. Without it, ${defaultLimit}.` },
    },
    ["query"],
  );
}

function resourceTools({ list, templates, read, serverArgument, readsByUri }: ResourceRules): OwnTool[] {
  const narrowed = { [serverArgument]: text("Ask only this server.") };
  const place = { ...(!readsByUri && { server: text("The server that has it.") }), uri: text("Its URI.") };
  const aboutTemplates = "Gives the URI patterns by which the connected servers let data be read.";
  return [
    own(
      "listResources",
      list,
      "Gives the documents and other data that the connected servers hold.",
      narrowed,
    ),
    ...(templates ? [own("listTemplates", templates, aboutTemplates, narrowed)] : []),
    own("read", read, "Gives the content of one of a server's resources.", place, Object.keys(place)),
  ];
}

export function ownToolsOf({ search, resources }: HostProfile, hasResources: boolean): OwnTool[] {
  return [
    ...(search ? [searchTool(search)] : []),
    ...(hasResources || resources.always ? resourceTools(resources) : []),
  ];
}
