import { type AgentName, type AgentOptions, agentOptionsOf } from "../core/agent.js";
import type { CloudId } from "../core/cloud-variables.js";
import { RUN_KEY_VARIABLES } from "../core/secrets.js";
import { cloudCredentials } from "../models/clouds/settings.js";
import type { AgentEnvironment } from "./define.js";

const KEY_NAME = /(?:KEY|TOKEN|SECRET|_PAT)$/;

/** In opencode's catalog, a provider's key begins with the first word of its id, except for these. */
const OPENCODE_PREFIXES: Readonly<Record<string, string>> = {
  abliteration: "ABLIT",
  alibaba: "(?:ALIBABA|DASHSCOPE)",
  commandcode: "CMD",
  coralbricks: "CORAL",
  huggingface: "HF",
  io: "IOINTELLIGENCE",
  moonshotai: "MOONSHOT",
  sap: "AICORE",
  the: "THEGRID",
  thinkingmachines: "TINKER",
  togetherai: "TOGETHER",
  vercel: "AI_GATEWAY",
  volcengine: "ARK",
  zai: "ZHIPU",
  zhipuai: "ZHIPU",
};

/** What an agent may sign in with, besides the keys that no server ever inherits. */
type SignIn = (env: AgentEnvironment, model?: string) => { names?: RegExp; clouds?: (CloudId | false)[] };

const isOn = (value = ""): boolean => /^(?:1|true|yes|on)$/i.test(value);

const SIGN_INS: Readonly<Record<AgentName, SignIn>> = {
  "claude-code": (env) => ({
    names: /^(?:ANTHROPIC|CLAUDE_CODE)_/,
    clouds: [
      isOn(env.CLAUDE_CODE_USE_BEDROCK) && "bedrock",
      isOn(env.CLAUDE_CODE_USE_VERTEX) && "vertex",
      isOn(env.CLAUDE_CODE_USE_FOUNDRY) && "azure",
    ],
  }),
  codex: () => ({}),
  "gemini-cli": (env) => ({ clouds: [isOn(env.GOOGLE_GENAI_USE_VERTEXAI) && "vertex"] }),
  opencode(_, model) {
    // It then picks any of over 200 providers whose key it finds.
    if (model === undefined) return { names: KEY_NAME, clouds: ["azure", "bedrock", "vertex"] };
    const [word = ""] = model.split(/\W/);
    return {
      names: new RegExp(`^${OPENCODE_PREFIXES[word] ?? word}_`, "i"),
      clouds: [
        word === "azure" && word,
        word === "amazon" && "bedrock",
        /^google-vertex/.test(model) && "vertex",
      ],
    };
  },
};

/** The values with which these agents may sign in, and which a server must not inherit. */
export function agentKeys(agents: readonly (string | AgentOptions)[] = []): string[] {
  return agents.map(agentOptionsOf).flatMap(({ name, model, env = process.env }) => {
    const { names, clouds = [] } = SIGN_INS[name](env, model);
    const isKey = (variable: string): boolean =>
      RUN_KEY_VARIABLES.includes(variable) || (KEY_NAME.test(variable) && names?.test(variable) === true);
    return [
      ...Object.entries(env).flatMap(([variable, value]) => (value && isKey(variable) ? value : [])),
      ...clouds.flatMap((provider) =>
        provider ? cloudCredentials([{ provider, apiModel: "" }], { clouds: { [provider]: env } }) : [],
      ),
    ];
  });
}
