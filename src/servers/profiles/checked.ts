import type { HostProfile } from "./profile.js";

const RESOURCE_TOOLS = { list: "list_mcp_resources", read: "read_mcp_resource", serverArgument: "server" };
const WITH_TEMPLATES = { ...RESOURCE_TOOLS, templates: "list_mcp_resource_templates" };

export const CLAUDE_CODE_PROFILE: HostProfile = {
  agent: "Claude Code",
  version: "2.1.358",
  checkedOn: "2027-01-02",
  names: { pattern: "mcp__{server}__{tool}", replaces: /[^\w-]/g, clash: "keepsFirst" },
  search: { toolName: "ToolSearch", limitArgument: "max_results", defaultLimit: 5, listsNames: true },
  instructionsLimit: 4096,
  descriptionLimit: 16_384,
  argumentName: /^[\w.-]{1,64}$/,
  results: {
    half: "structuredContent",
    halfOfError: "text",
    unit: "characters",
    // The first stands for a limit of 25,000 tokens.
    cuts: [
      { over: 100_000, head: 0 },
      { over: 50_000, head: 2000 },
    ],
  },
  resources: {
    list: "ListMcpResourcesTool",
    read: "ReadMcpResourceTool",
    serverArgument: "server",
    deferred: true,
  },
};

/** Its search mode, which it has with `gpt-5.5`. With other models it runs code that the model writes. */
export const CODEX_PROFILE: HostProfile = {
  agent: "Codex",
  version: "0.177.4",
  checkedOn: "2027-01-02",
  names: { pattern: "mcp__{server}__{tool}", replaces: /\W/g, clash: "addsHash" },
  search: {
    toolName: "tool_search",
    limitArgument: "limit",
    defaultLimit: 8,
    readsAll: true,
    givesInstructions: true,
  },
  instructionsLimit: 247,
  schema: {
    keeps: `type description enum properties required additionalProperties items minItems anyOf oneOf allOf
      $ref $defs definitions`.split(/\s+/),
  },
  results: {
    half: "structuredContent",
    halfOfError: "structuredContent",
    dropsErrorFlag: true,
    unit: "bytes",
    cuts: [{ over: 48_000, head: 23_982, tail: 23_982 }],
  },
  resources: { ...WITH_TEMPLATES, always: true },
};

export const GEMINI_CLI_PROFILE: HostProfile = {
  agent: "Gemini CLI",
  version: "0.72.0",
  checkedOn: "2027-01-02",
  names: {
    pattern: "mcp_{server}_{tool}",
    replaces: /[^\w.:-]/g,
    sharesPrefix: "mcp_",
    clash: "keepsLast",
    shortens: { over: 64, ends: 30 },
  },
  schema: {
    addsFlag: {
      name: "wait_for_previous",
      description:
        "If true, this call starts only once the earlier calls of the same reply have ended. Otherwise they run side by side.",
    },
  },
  checksArguments: true,
  results: {
    half: "text",
    halfOfError: "both",
    unit: "characters",
    // 40,000, 8,000 and 32,000, less the tags that it puts around a result.
    cuts: [{ over: 39_959, head: 7980, tail: 31_979 }],
  },
  resources: { ...RESOURCE_TOOLS, serverArgument: "serverName", readsByUri: true },
};

/** As it is with Anthropic's models. */
export const OPENCODE_PROFILE: HostProfile = {
  agent: "opencode",
  version: "1.19.5",
  checkedOn: "2027-01-02",
  names: { pattern: "{server}_{tool}", replaces: /[^\w-]/g, clash: "keepsLast" },
  schema: { closesRoot: true },
  results: {
    half: "text",
    halfOfError: "text",
    unit: "bytes",
    cuts: [{ over: 51_200, head: 51_200 }],
    mostLines: 2000,
  },
  resources: WITH_TEMPLATES,
};
