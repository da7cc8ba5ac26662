import { sha256 } from "../../core/hash.js";
import { canonicalJson } from "../../core/json.js";
import type { Variant } from "../../core/variant.js";
import type { VariantFacts } from "../../core/variant-report.js";

export function wordingHash({ instructions, tools }: Variant): string {
  return sha256(canonicalJson({ instructions, tools }));
}

export function variantFactsOf(variant: Variant & { file?: string }): VariantFacts {
  const { name, file, instructions, tools = {} } = variant;
  const ofTools = Object.entries(tools).flatMap(([tool, wording]) => {
    const parts = [
      wording.hidden && "hidden",
      wording.name !== undefined && `named ${wording.name}`,
      wording.description !== undefined && "description",
      ...Object.keys(wording.arguments ?? {}).map((argument) => `argument ${argument}`),
    ].filter(Boolean);
    return parts.length > 0 ? `${tool} (${parts.join(", ")})` : [];
  });
  const changes = [...(instructions === undefined ? [] : ["instructions"]), ...ofTools];
  return { name, ...(file !== undefined && { file }), hash: wordingHash(variant), changes };
}
