import { type Cost, sumCosts } from "../../core/cost.js";
import { RunError } from "../../core/errors.js";
import { toJson } from "../../core/exact-json.js";
import { isObject } from "../../core/json.js";
import type { Price } from "../../core/model.js";
import { didYouMean } from "../../core/text.js";
import { type ModelReply, sumUsage, type Usage } from "../../core/transcript.js";
import { PRICE_TABLE, type PriceRow, type RateRow } from "./price-table.js";

export const PRICES_AS_OF: string = "2027-01-02";

type Rates = Omit<Price, "longContext">;

const DATE_SUFFIX = /-20\d\d(-?)\d\d\1\d\d$/;
/** Open-weight models cost what the host of the moment asks, so only these keep their list price. */
const RESOLD_AT_LIST_PRICE = /^openrouter\/(?=(?:anthropic|openai|google|xai)\/)/;

/** Elsewhere a cloud's price turns on the region or the deployment, which the id does not show. */
const BEDROCK_GLOBAL = /^bedrock\/global\.anthropic\.(.+?)(?:-v\d(?::\d)?)?$/;

/** One spelling for the ids that mean the same model. */
function normalised(model: string): string {
  return model
    .trim()
    .toLowerCase()
    .replace(/^(openrouter\/)?x-ai\//, "$1xai/")
    .replace(/^(openrouter\/)?mistralai\//, "$1mistral/")
    .replace(/(?<=\d)\.(?=\d)/g, "-");
}

function lookUp<T>(table: Readonly<Record<string, T>>, id: string): T | undefined {
  const find = (wanted: string): T | undefined =>
    Object.entries(table).find(([key]) => normalised(key) === wanted)?.[1];
  return find(id) ?? find(id.replace(DATE_SUFFIX, ""));
}

function ratesOf([input, output, cacheRead, cacheWrite]: RateRow): Rates {
  return {
    input,
    output,
    ...(cacheRead !== undefined && { cacheRead }),
    ...(cacheWrite !== undefined && { cacheWrite }),
  };
}

function priceOfRow(row: PriceRow): Price {
  if (row.length === 1) return ratesOf(row[0]);
  return { ...ratesOf(row[0]), longContext: { above: row[1], ...ratesOf(row[2]) } };
}

export function priceOf(model: string, overrides: Record<string, Price> = {}): Price | undefined {
  const id = normalised(model);
  const override = lookUp(overrides, id) ?? lookUp(overrides, id.replace(/^openrouter\//, ""));
  if (override) return override;
  if (id.startsWith("ollama/")) return { input: 0, output: 0 };
  const row = lookUp(
    PRICE_TABLE,
    id.replace(RESOLD_AT_LIST_PRICE, "").replace(BEDROCK_GLOBAL, "anthropic/$1"),
  );
  return row && priceOfRow(row);
}

/** The rates of a call with this much input. */
export function ratesAt(price: Price, inputTokens: number): Required<Rates> {
  const { longContext } = price;
  const rates = longContext && inputTokens > longContext.above ? longContext : price;
  const { input, output, cacheRead = input, cacheWrite = input } = rates;
  return { input, output, cacheRead, cacheWrite };
}

/** The price of one call. Summed usage would land in the wrong tier. */
export function usdOf(usage: Usage | undefined, price: Price | undefined): number | null {
  if (!usage || !price) return null;
  const rates = ratesAt(price, usage.input);
  const uncached = Math.max(0, usage.input - usage.cacheRead - usage.cacheWrite);
  const input =
    uncached * rates.input + usage.cacheRead * rates.cacheRead + usage.cacheWrite * rates.cacheWrite;
  return (input + usage.output * rates.output) / 1e6;
}

export function costOf(
  replies: readonly Pick<ModelReply, "usage" | "replayed">[],
  price: Price | undefined,
): Cost {
  return sumCosts(
    replies.map(({ usage, replayed }) => ({
      calls: 1,
      tokens: sumUsage([usage]),
      usd: replayed ? 0 : usdOf(usage, price),
    })),
  );
}

const RATE_KEYS = ["input", "output"];
const CACHE_KEYS = ["cacheRead", "cacheWrite"];

function problemsOf(value: unknown, where: string, required: string[], nested: string[]): string[] {
  if (!isObject(value)) return [`${where} must be an object.`];
  const known = [...required, ...CACHE_KEYS, ...nested];
  const unknown = Object.keys(value).filter((key) => !known.includes(key));
  if (unknown.length > 0) {
    return unknown.map((key) => `${where} has an unknown key "${key}".${didYouMean(key, known)}`);
  }
  return known.flatMap((key) => {
    const figure = value[key];
    if (figure === undefined) return required.includes(key) ? [`${where} lacks "${key}".`] : [];
    if (nested.includes(key)) return problemsOf(figure, `${where}.${key}`, ["above", ...RATE_KEYS], []);
    if (typeof figure === "number" && Number.isFinite(figure) && figure >= 0) return [];
    const given = typeof figure === "string" ? `the text ${toJson(figure)}` : String(figure);
    return [`${where}.${key} must be a number, 0 or more, but is ${given}.`];
  });
}

/** Checks the user's own prices. `label` says where they came from. */
export function parsePrices(value: unknown, label: string): Record<string, Price> {
  const problems = isObject(value)
    ? Object.entries(value).flatMap(([model, price]) =>
        /^[^/]+\/./.test(model)
          ? problemsOf(price, toJson(model), RATE_KEYS, ["longContext"])
          : [`${toJson(model)} is not a model id of the form provider/model.`],
      )
    : ["The top level must be an object."];
  if (problems.length === 0) return value as Record<string, Price>;
  throw new RunError({
    code: "OPTIONS_INVALID",
    category: "usage",
    message: `The prices in ${label} are not valid. ${problems.slice(0, 10).join(" ")}`,
    fix: 'Give USD per million tokens, as in { "openai/gpt-5.4-mini": { "input": 0.75, "output": 4.5 } }.',
    details: { problems: problems.map((message) => ({ message })) },
  });
}
