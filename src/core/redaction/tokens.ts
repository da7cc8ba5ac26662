// Secrets that their own format gives away, wherever they stand.
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { type Span, spanOf } from "../spans.js";

/**
 * `gcp` reads files, and `filter-comments` would let a text exempt itself. The others report more or less than the
 * secret, and `labelled.ts` and `MORE_FORMATS` find what they find.
 */
const UNUSED_RULES = /-(?:gcp|filter-comments|aws|basicauth|database-connection-string|privatekey)$/;

/** What secretlint lacks. */
const MORE_FORMATS = new RegExp(
  [
    /(?<![\w-])eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]*/, // JSON Web Token
    /\b[sr]k_(?:live|test)_[A-Za-z\d]{16,}|\bwhsec_[A-Za-z\d+/]{24,}=*/, // Stripe
    /\bAIza[\w-]{35}|\bya29\.[\w-]{20,}|\bGOCSPX-[\w-]{20,}/, // Google
    /\b(?:sk|xai)-(?:[a-z\d]{2,8}-){0,2}(?=\w{0,30}\d)\w{20}[\w-]*/, // Model providers
    /\bgh[opsur]_[A-Za-z\d]{20,}/, // GitHub, at other lengths than today's
    // A private key, also one that was cut short.
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?:[\w\s+/=\\:,.]|-(?!-)){0,16000}-----END [A-Z ]{1,40}-----|(?:\s{1,20}[A-Za-z\d+/=]{16,}){1,200})/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/**
 * Each format has a stretch like this, which prose, numbers, hashes, UUIDs and most URLs lack. The repeat is written
 * out, since V8 then searches twice as fast.
 */
const CANDIDATE = new RegExp(`[g-zG-Z_]${"[\\w+/.-]".repeat(19)}(?<=[^/]{19}|[A-Z_].{0,18})|PRIVATE KEY`);

type Scanner = (source: { content: string; filePath: string }) => void;

let reported: Span[] = [];
let scanners: Scanner[] | undefined;

/** secretlint's own runner is asynchronous and made for files. Its rules are neither, and need only this of it. */
function createScanners(): Scanner[] {
  const context = {
    createTranslator: () => () => undefined,
    report: ({ range: [start, end] }: { range: [number, number] }) => reported.push({ start, end }),
  };
  return rules.filter(({ meta }) => !UNUSED_RULES.test(meta.id)).map((rule) => rule.create(context, {}).file);
}

export function findTokens(text: string): Span[] {
  if (!CANDIDATE.test(text)) return [];
  scanners ??= createScanners();
  reported = Array.from(text.matchAll(MORE_FORMATS), spanOf);
  // Without a file name, the npm rule takes the text for a package.json.
  for (const scan of scanners) scan({ content: text, filePath: "text" });
  return reported;
}
