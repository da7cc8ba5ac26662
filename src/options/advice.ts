import type { Audience } from "../core/errors.js";
import { HOSTED_FLAGS, LOCAL_FLAGS } from "./flags.js";
import { OPTION_ROWS, type OptionName } from "./settings.js";

/** A sentence that names run options. It is left out for an audience that lacks one of them. */
export interface OptionFix {
  option: OptionName | readonly OptionName[];
  /** Each `{}` stands for the next option. Observed text never goes in here. */
  say: string;
  /** The value to give the first option. */
  value?: string | number;
}

/** Something that each interface is given in a way of its own. */
type GiveFix =
  | { give: "providerKey"; provider: string; variable: string }
  | { give: "approval"; caseId: string }
  | {
      give:
        | "ownKey"
        | "serverToken"
        | "refreshToken"
        | "tokenStore"
        | "browser"
        | "hubAddress"
        | "hubTimeout";
    };

/** What the user can do about a message, where the words depend on how the run was started. */
export type Fix = OptionFix | GiveFix;

export function moreTime(option: "iterationTimeoutMs" | "setupTimeoutMs"): Fix {
  return { option, say: "Raise {} if it needs longer." };
}

/** `say` has a `{}` for the setting that makes a run send one call at a time. */
export function oneAtATime(say: string): Fix {
  return { option: "concurrency", value: 1, say };
}

/** The option as this audience writes it, or nothing if it has no such option. */
export function optionName(audience: Audience, name: string, value?: string | number): string | undefined {
  const row = OPTION_ROWS.find((each) => each.name === name);
  const flag = (audience === "hub" ? HOSTED_FLAGS : LOCAL_FLAGS).find((each) => each.row === row);
  const asFlag = flag && (value === undefined ? flag.long : `${flag.long} ${value}`);
  if (audience === "command" || audience === "hub") return asFlag;
  if (!row?.library) return undefined;
  const key = (audience === "evals" && row.inEvals) || name;
  const inCode = value === undefined ? key : `${key}: ${value}`;
  // A suite that fails in the library is rerun with the command, so its reader needs both.
  return audience === "library" && asFlag ? `${inCode} (${asFlag})` : inCode;
}

function waysToGive(fix: GiveFix): Record<Audience, string> {
  switch (fix.give) {
    case "providerKey":
      return {
        command: `Set ${fix.variable}, or run a free local model with Ollama, as in --model ollama/qwen3.`,
        library: `Set ${fix.variable} (in code, inference.providerKeys.${fix.provider}).`,
        evals: `Set ${fix.variable} or pass apiKey.`,
        hub: `The hub's admin must set ${fix.variable} for its workers.`,
      };
    case "ownKey": {
      const say = (way: string): string => `Choose an anthropic or openai model, or ${way}.`;
      const unprefixed = say('leave out "mcpjam/"');
      return {
        command: say("use your own key with --inference byok"),
        library: say('use your own key with inference.mode "byok"'),
        evals: unprefixed,
        hub: unprefixed,
      };
    }
    case "approval": {
      const command = `Review it, then pass --allow-approximated ${fix.caseId} --approval-reason "…"`;
      const inCode = `${command} (importApprovals in code).`;
      return { command: `${command}.`, library: inCode, evals: inCode, hub: `${command}.` };
    }
    case "serverToken": {
      const say = (way: string): string => `Give it a valid token (${way}) with the rights it needs.`;
      const inCode = say("accessToken, or requestInit.headers");
      return {
        command: say("--access-token, --header or --credentials-file"),
        library: inCode,
        evals: inCode,
        hub: say("`mcp-verdict cloud projects servers add --replace`"),
      };
    }
    case "refreshToken": {
      const local = "Sign in again for a new refresh token.";
      const hub =
        "Sign in again with `mcp-verdict oauth login --url URL --credentials-out FILE`, and have a project admin run `mcp-verdict cloud projects servers add --replace --name NAME --url URL --credentials-file FILE`.";
      return { command: local, library: local, evals: local, hub };
    }
    case "tokenStore":
      return {
        command: "Use --credentials-file or --credentials-out to keep it next time.",
        library: "Give the server an onTokens function to keep it next time.",
        evals: "Give the server an onTokens function to keep it next time.",
        hub: "Register the server again with `mcp-verdict cloud projects servers add --replace`.",
      };
    case "browser": {
      const say = (way: string): string =>
        `Install Chromium, Chrome or Edge (on Debian: apt install chromium), or name its executable with ${way}.`;
      return {
        command: say("--browser PATH or MCP_VERDICT_BROWSER"),
        library: say(`${optionName("library", "browserPath")}`),
        evals: say("MCP_VERDICT_BROWSER"),
        hub: say("MCP_VERDICT_BROWSER on the hub's workers"),
      };
    }
    case "hubAddress": {
      const say = (way: string): string => `Check that it is running, and that ${way} is its address.`;
      const command = say("--api-url or MCPJAM_API_URL");
      const inCode = say("baseUrl or MCPJAM_BASE_URL");
      return { command, library: inCode, evals: inCode, hub: command };
    }
    case "hubTimeout": {
      const raise = (to: Audience): string => `Try again, or raise ${optionName(to, "setupTimeoutMs")}.`;
      return { command: raise("command"), library: raise("library"), evals: "Try again.", hub: "Try again." };
    }
  }
}

/** The fix as a sentence for this audience. It is empty if they cannot take it. */
export function advise(audience: Audience, fix: Fix): string {
  if ("give" in fix) return waysToGive(fix)[audience];
  const names = [fix.option].flat().map((name, at) => optionName(audience, name, at ? undefined : fix.value));
  return names.includes(undefined) ? "" : String.raw({ raw: fix.say.split("{}") }, ...names);
}

/** A cause, and after it the fix. */
export function advised(cause: string, audience: Audience, fix: Fix): string {
  const advice = advise(audience, fix);
  return advice ? `${cause} ${advice}` : cause;
}
