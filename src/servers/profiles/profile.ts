/** The half of a result that a model gets when there is both text and structured content. */
export type ResultHalf = "text" | "structuredContent" | "both";

/** A result's text that is longer than `over` keeps its first `head` and its last `tail`. */
export interface CutRule {
  over: number;
  head: number;
  tail?: number;
}

export interface ResultRules {
  half: ResultHalf;
  halfOfError: ResultHalf;
  /** The model is not told that a result is an error. */
  dropsErrorFlag?: true;
  /** The first that applies is used. */
  cuts: CutRule[];
  /** What the cuts count. */
  unit: "characters" | "bytes";
  /** It keeps whole lines only, and at most this many. */
  mostLines?: number;
}

export interface SchemaChanges {
  /** Every other keyword is dropped, and a `const` becomes an `enum`. */
  keeps?: string[];
  /** It sets `additionalProperties: false` at the root. */
  closesRoot?: true;
  /** An argument of the host's own, which the server gets too. */
  addsFlag?: { name: string; description: string };
}

/** The host keeps tools from the model until it has searched for them. */
export interface SearchRules {
  toolName: string;
  limitArgument: string;
  defaultLimit: number;
  /** The model is told the tools' names, and may pick some with `select:`. */
  listsNames?: true;
  /** It looks in arguments and in the server's instructions, besides names and descriptions. */
  readsAll?: true;
  /** A server's instructions come whole with its tools. */
  givesInstructions?: true;
}

/** The host's own tools for a server's resources, by name. */
export interface ResourceRules {
  list: string;
  templates?: string;
  read: string;
  /** The argument that narrows a list to one server. */
  serverArgument: string;
  /** A read gives only the URI. */
  readsByUri?: true;
  deferred?: true;
  /** They are offered even if no server declares resources. */
  always?: true;
}

/** What a real agent was seen to show its model. `scripts/check-hosts.mjs` holds each profile to its agent. */
export interface HostProfile {
  agent: string;
  version: string;
  checkedOn: string;
  names: {
    /** With `{server}` and `{tool}`. */
    pattern: string;
    /** Each of these characters becomes `_`. */
    replaces: RegExp;
    /** It does not write the pattern's start twice, for a server whose name begins with it. */
    sharesPrefix?: string;
    /** What it does when two tools come to the same name. */
    clash: "keepsFirst" | "keepsLast" | "addsHash";
    /** A longer name keeps `ends` characters at each end. */
    shortens?: { over: number; ends: number };
  };
  search?: SearchRules;
  /** In characters, as are descriptions. */
  instructionsLimit?: number;
  descriptionLimit?: number;
  schema?: SchemaChanges;
  /** It hides a tool that has an argument of any other name. */
  argumentName?: RegExp;
  /** It refuses a call whose arguments do not fit the schema. */
  checksArguments?: true;
  results: ResultRules;
  resources: ResourceRules;
}
