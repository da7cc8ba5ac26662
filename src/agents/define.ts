import type { JsonObject } from "../core/json.js";
import type { ModelFailure } from "../core/model.js";
import type { Usage } from "../core/transcript.js";
import type { HostProfile } from "../servers/profiles/profile.js";
import { toolUnder } from "../servers/profiles/shown-tool.js";

export type AgentEnvironment = Readonly<Record<string, string | undefined>>;

/** What one conversation is started with. */
export interface AgentSetting {
  /** A private folder for its configuration and sessions. Its working folder is another. */
  dir: string;
  /** The user's. */
  env: AgentEnvironment;
  home: string;
  model?: string;
  /** The proxy's address for each server, by a name that is safe in a tool's name. */
  servers: Record<string, string>;
  /** The suite's own, which is added to the agent's. */
  systemPrompt?: string;
  /** The most that a tool call may take. */
  timeoutMs: number;
}

export interface AgentLaunch {
  /** `session` is given to go on with a conversation. */
  args(session?: string): string[];
  /** Laid over the user's. */
  env: AgentEnvironment;
  /** Contents, by path in `dir`. */
  files: Record<string, string>;
  /** The user's login files, by the path in `dir` that links to each. A link lets a refreshed token reach the user. */
  logins?: Record<string, string>;
}

type FaultStatus = number | "noLogin";

/** What an agent tells of its work, in the same words for all. */
export type AgentEvent =
  | { kind: "session"; id: string }
  | { kind: "model"; model: string }
  /** What the model said before this is no part of its answer. */
  | { kind: "step" }
  | { kind: "text"; text: string }
  /** Tokens since the last such event. */
  | { kind: "usage"; usage: Usage }
  /** It has finished a call that it meant for a server. `error` is why that failed, if it did. */
  | { kind: "called"; error?: string }
  /** Every call of the model's latest reply has had its result. */
  | { kind: "replyEnded" }
  /** It turned down a call of the model's, for an unknown name or bad arguments. */
  | { kind: "refused"; name: string; arguments: JsonObject; rawArguments?: string; message: string }
  /** The model may have attempted a call to this name, which then failed without a trace. */
  | { kind: "untraced"; name: string }
  /** The names of all the tools that its model has or can search for. */
  | { kind: "tools"; names: string[] }
  /** It has not kept the record that tells of its replies and refusals. */
  | { kind: "unreadable"; what: string }
  /** It ran one of the tools that were switched off. */
  | { kind: "ownTool"; name: string }
  /** The turn has failed. `status` is the provider's, unless the agent had no login to send. */
  | { kind: "fault"; message: string; status?: FaultStatus }
  | { kind: "done" };

/** All that differs between agents. */
export interface AgentDefinition {
  title: string;
  command: string;
  /** Its name on npm. */
  package: string;
  /** The version that `scripts/real-agents.mjs` has passed with. */
  checked: string;
  profile: HostProfile;
  /** It would hide a server's tools of these names only because nobody is at its terminal. They get a `_` after them. */
  reservedNames?: readonly string[];
  /** How to give it a login. */
  signIn: string;
  /** What it puts before the names of a server's tools. */
  toolPrefix(server: string): string;
  launch(setting: AgentSetting): AgentLaunch;
  /** For one that takes all its prompts in one process: the line of input for a prompt. */
  promptLine?(prompt: string): string;
  /** Makes the reader of one conversation's lines of output. */
  reader(setting: AgentSetting): (line: JsonObject) => AgentEvent[];
  /** For one whose output has no `replyEnded` or `refused`: makes the reader of what is new in its log in `dir`. */
  logReader?(dir: string, isOffered: (shownName: string) => boolean): () => AgentEvent[];
  /** For one whose output lags behind its calls: the line on stderr that does not, for each `replyEnded`. */
  replyEndInLog?: RegExp;
  /** A failure whose cause it gives only in its log, on stderr. */
  failureInLog?(stderr: string): ModelFailure | undefined;
  /** The provider's status behind an exit that no event explains. */
  statusOfExit?(code: number): FaultStatus | undefined;
  /** For one whose output does not name its model: finds that among the files in `dir`. */
  findModel?(dir: string): Promise<string | undefined>;
}

/** What an agent's host profile already says of it. */
export function profileFacts(
  profile: HostProfile,
): Pick<AgentDefinition, "title" | "checked" | "profile" | "toolPrefix"> {
  return {
    title: profile.agent,
    checked: profile.version,
    profile,
    toolPrefix: (server) => toolUnder(profile, { server, name: "" }).name,
  };
}

export function resourceToolsOf({ resources: { list, templates, read } }: HostProfile): string[] {
  return [list, templates ?? [], read].flat();
}

// An agent's output is read leniently, since its shape changes between versions.

export function textAt(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function countAt(value: unknown): number {
  return typeof value === "number" ? value : 0;
}
