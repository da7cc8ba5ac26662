import * as z from "zod";
import { type Audience, optionsError } from "../../core/errors.js";
import { isServerUrl } from "../../core/isolation.js";
import { isObject } from "../../core/json.js";
import { refuse } from "../../core/refusal.js";
import type { ServerBinding } from "../../core/server.js";
import { didYouMean } from "../../core/text.js";
import { MAX_TIMER_MS } from "../../core/waiting.js";
import { parsePrices } from "../../models/cost/prices.js";
import { advise, optionName } from "../../options/advice.js";
import { conflictsOf } from "../../options/conflicts.js";
import { is, libraryOptionsSchema, problemsOf } from "../../options/schemas.js";
import { DEFAULTS, type Settings } from "../../options/settings.js";
import type { RunOptions } from "../../options/table.js";

const { text, count } = is;
const strings = z.record(z.string(), z.string());

export function checkOptions(options: RunOptions, audience: Audience): Settings {
  const nameOf = audience === "library" ? undefined : (name: string) => optionName(audience, name);
  const malformed = problemsOf(libraryOptionsSchema, options, "options", nameOf);
  const problems =
    malformed.length > 0
      ? malformed
      : conflictsOf(options).map(([, say, ...option]) => ({ message: advise(audience, { option, say }) }));
  refuse(problems, { code: "OPTIONS_INVALID", category: "usage", message: "The run's options are invalid." });
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const prices = options.prices && parsePrices(options.prices, "options.prices");
  return { ...DEFAULTS, ...Object.fromEntries(given), prices, audience };
}

function configSchema(config: unknown): z.ZodType {
  const timeout = count(MAX_TIMER_MS).optional();
  if (isObject(config) && "command" in config) {
    const [args, env, cwd] = [z.array(z.string()).optional(), strings.optional(), text.optional()];
    return z.looseObject({
      command: text,
      args,
      env,
      cwd,
      timeout,
      url: z.undefined("not with a command").optional(),
    });
  }
  const isHttp = (url: unknown): boolean => isServerUrl(String(url));
  return z.looseObject({
    url: z.custom(isHttp, "expected an http(s) URL, or a command instead"),
    requestInit: z.looseObject({ headers: strings.optional() }).optional(),
    headers: z.undefined("headers belong in requestInit.headers").optional(),
    timeout,
  });
}

/** Every target needs a well-formed binding, and nothing else may have one. */
export function checkBindings(names: readonly string[], servers: Record<string, ServerBinding>): void {
  if (!isObject(servers)) {
    const fix = `Pass { servers: { "${names[0]}": { config: { command, args } } } }.`;
    throw optionsError("options.servers is missing.", fix);
  }
  const invalid = Object.entries(servers).flatMap(([server, binding]) =>
    names.includes(server)
      ? problemsOf(z.object({ config: configSchema(binding?.config) }), binding, `servers.${server}`)
      : [{ server, message: `The suite does not target "${server}".${didYouMean(server, names)}` }],
  );
  refuse(invalid, {
    code: "SERVER_BINDING_INVALID",
    category: "usage",
    message: "A server binding is invalid.",
  });
  refuse(
    names
      .filter((server) => !Object.hasOwn(servers, server))
      .map((server) => ({ server, message: `"${server}" has no binding: add it to options.servers.` })),
    { code: "SERVER_BINDING_MISSING", category: "setup", message: "A target server is not bound." },
  );
}
