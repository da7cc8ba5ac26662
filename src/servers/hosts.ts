import { type AgentOptions, agentOptionsOf } from "../core/agent.js";
import { RunError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import type { Listing } from "../core/server.js";
import { didYouMean } from "../core/text.js";
import type { ToolDefinition } from "../core/tools.js";
import {
  CLAUDE_CODE_PROFILE,
  CODEX_PROFILE,
  GEMINI_CLI_PROFILE,
  OPENCODE_PROFILE,
} from "./profiles/checked.js";
import type { HostProfile } from "./profiles/profile.js";
import { MODERN_VERSION } from "./versions.js";
import { WIDGET_MIME_TYPE } from "./widgets/resource.js";
import { isVisibleTo } from "./widgets/tool-meta.js";

/** How a real MCP client presents itself to a server, and what it shows its model. */
export interface HostTemplate {
  id: string;
  clientInfo?: { name: string; version: string };
  capabilities: JsonObject;
  /** Newest first. Absent means every version that we speak. */
  protocolVersions?: string[];
  temperature: number;
  /** Its model also sees tools that are meant for widgets alone. */
  showsAppOnlyTools?: boolean;
  /** It ignores `nextCursor`. */
  firstPageOnly?: boolean;
  /** Only a template that was checked against the real client has one. */
  profile?: HostProfile;
  /** Said in a run, where the id could be taken for another client. */
  caution?: string;
  /** It keeps the first tool list of a session. */
  ignoresListChanges?: boolean;
}

const UI = "io.modelcontextprotocol/ui";

/** The capability to show MCP Apps widgets, beside any other extensions. */
export function withWidgets(extensions: JsonObject = {}): JsonObject {
  return { extensions: { [UI]: { mimeTypes: [WIDGET_MIME_TYPE] }, ...extensions } };
}

const [FIRST, MARCH, JUNE, NOVEMBER] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] as const;
const ALL_2025 = [NOVEMBER, JUNE, MARCH];
const FORM = { elicitation: { form: {} } };
const FORM_AND_URL = { elicitation: { form: {}, url: {} } };

function host(
  id: string,
  [name, version]: [string, string],
  capabilities: JsonObject,
  rest: Partial<HostTemplate> = {},
): HostTemplate {
  const clientInfo = { name, version };
  return { id, clientInfo, capabilities, protocolVersions: ALL_2025, temperature: 0.7, ...rest };
}

function checked(
  id: string,
  clientName: string,
  profile: HostProfile,
  capabilities: JsonObject,
  rest: Partial<HostTemplate> = {},
): HostTemplate {
  const protocolVersions = [...ALL_2025, FIRST];
  return host(id, [clientName, profile.version], capabilities, {
    profile,
    protocolVersions,
    temperature: 1,
    ...rest,
  });
}

export const HALVES_BY_HOST =
  "Claude Code, and Codex with gpt-5.5, drop the text; Gemini CLI and opencode drop structuredContent.";

export const HOST_TEMPLATES: readonly HostTemplate[] = [
  host(
    "mcpjam",
    ["mcpjam-inspector", "0.0.0"],
    { ...withWidgets({ "io.modelcontextprotocol/enterprise-managed-authorization": {} }), ...FORM_AND_URL },
    { protocolVersions: undefined },
  ),
  host("claude", ["claude-ai", "0.1.0"], withWidgets(), { temperature: 1 }),
  host("claude-desktop", ["claude-ai", "0.1.0"], withWidgets(), { temperature: 1 }),
  checked(
    "claude-code",
    "claude-code",
    CLAUDE_CODE_PROFILE,
    { roots: { listChanged: true }, ...FORM_AND_URL },
    { protocolVersions: [MODERN_VERSION, ...ALL_2025, FIRST] },
  ),
  host("chatgpt", ["openai-mcp", "1.0.0"], {
    ...withWidgets(),
    experimental: { "openai/visibility": { enabled: true } },
  }),
  checked("codex", "codex-mcp-client", CODEX_PROFILE, FORM_AND_URL, {
    protocolVersions: [JUNE, MARCH, FIRST],
    temperature: 0.7,
    ignoresListChanges: true,
  }),
  checked(
    "gemini-cli",
    "gemini-cli-mcp-client",
    GEMINI_CLI_PROFILE,
    { roots: { listChanged: true } },
    { showsAppOnlyTools: true },
  ),
  checked("opencode", "opencode", OPENCODE_PROFILE, { roots: {} }, { showsAppOnlyTools: true }),
  host(
    "copilot",
    ["Sydney", "1.0.0"],
    { ...withWidgets(), experimental: { "microsoft/copilot": { enabled: true } } },
    { protocolVersions: [...ALL_2025, FIRST] },
  ),
  host(
    "cursor",
    ["cursor-vscode", "1.0.0"],
    { ...withWidgets(), ...FORM, roots: { listChanged: false } },
    { showsAppOnlyTools: true, firstPageOnly: true },
  ),
  host(
    "vscode",
    ["Visual Studio Code", "1.136.1"],
    {
      ...withWidgets(),
      ...FORM_AND_URL,
      roots: { listChanged: true },
      sampling: {},
      tasks: {
        list: {},
        cancel: {},
        requests: { sampling: { createMessage: {} }, elicitation: { create: {} } },
      },
    },
    { showsAppOnlyTools: true },
  ),
  host("mistral", ["mcp", "0.1.0"], withWidgets()),
  host(
    "goose",
    ["goose-desktop", "1.38.0"],
    { ...withWidgets(), roots: {}, sampling: {}, elicitation: {} },
    { protocolVersions: [MARCH] },
  ),
  host(
    "slack",
    ["Slackbot MCP Client", "1.0.0"],
    withWidgets({ "io.slack/block-kit": { mimeTypes: ["application/vnd.slack.blocks+json"] } }),
    { firstPageOnly: true },
  ),
  host("gemini", ["google-adk", "2.12.0"], withWidgets(), {
    protocolVersions: [NOVEMBER],
    caution: `is Google's Agent Development Kit. Gemini CLI is "gemini-cli".`,
  }),
  // The names and versions that this and `notion` give are guesses.
  host("agentcore", ["bedrock-agentcore", "1.0.0"], { elicitation: {} }, { protocolVersions: [JUNE] }),
  host("n8n", ["@n8n/n8n-nodes-langchain.mcpClientTool", "1.3"], {}, { protocolVersions: [NOVEMBER] }),
  host("perplexity", ["mcp", "0.1.0"], {}, { protocolVersions: [JUNE] }),
  host("cline", ["Cline", "3.89.2"], {}, { protocolVersions: [NOVEMBER], temperature: 1 }),
  host("notion", ["notion", "1.0.0"], {}, { protocolVersions: [NOVEMBER], temperature: 1 }),
  { id: "copilot-cli", capabilities: {}, temperature: 1, showsAppOnlyTools: true },
  { id: "cursor-cli", capabilities: {}, temperature: 1, showsAppOnlyTools: true },
];

export function hostTemplate(id: string): HostTemplate {
  const template = HOST_TEMPLATES.find((candidate) => candidate.id === id);
  if (template) return template;
  const ids = HOST_TEMPLATES.map((candidate) => candidate.id);
  throw new RunError({
    code: "HOST_TEMPLATE_UNKNOWN",
    category: "usage",
    message: `There is no host template "${id}".${didYouMean(id, ids)}`,
    fix: `Use one of: ${ids.join(", ")}.`,
  });
}

/** Agents get every tool that any of them would show. The others hide it themselves. */
export function templateOfAgents(agents: readonly (string | AgentOptions)[] = []): HostTemplate | undefined {
  const ids = agents.map(agentOptionsOf).map(({ name }) => name);
  const showing = ids.map(hostTemplate).find(({ showsAppOnlyTools }) => showsAppOnlyTools);
  return showing && { ...showing, profile: undefined };
}

/** The tools that the model is offered. */
export function visibleTools(listing: Listing, template?: HostTemplate): ToolDefinition[] {
  const listed = listing.tools.slice(0, template?.firstPageOnly ? listing.firstPageSize : undefined);
  return template?.showsAppOnlyTools ? listed : listed.filter((tool) => isVisibleTo("model", tool));
}
