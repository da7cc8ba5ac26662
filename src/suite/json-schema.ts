import * as z from "zod";
import type { JsonObject } from "../core/json.js";
import { assertionSchema } from "../grading/assertions.js";
import { fileSchema } from "./file-schema.js";

const VERSIONS = ["1", "2", "3"] as const;

/** The JSON Schema for editors. It is draft 7, which is the newest that all common editors read in full. */
export function suiteJsonSchema(): JsonObject {
  z.globalRegistry.add(assertionSchema, { id: "assertion" });
  const { $schema, anyOf, definitions } = z.toJSONSchema(z.union(VERSIONS.map(fileSchema)), {
    target: "draft-7",
    io: "input",
    unrepresentable: "any",
    override: ({ zodSchema, jsonSchema }) => {
      if (zodSchema instanceof z.ZodBigInt) jsonSchema.type = "integer";
    },
  });
  // The loader infers the kind of a version 3 step before it checks the step.
  for (const side of (definitions as Record<string, z.core.JSONSchema.BaseSchema>).shortStep?.oneOf ?? [])
    side.required = side.required?.filter((key) => key !== "kind");
  const [first, second, third] = (anyOf ?? []).map((file, index) => ({
    ...file,
    properties: {
      ...file.properties,
      schemaVersion: { description: "The version of the file format.", enum: [String(index + 1), index + 1] },
    },
  }));
  return {
    $schema,
    title: "mcp-verdict suite file",
    ...ofVersion(1, first, ofVersion(2, second, third)),
    definitions,
  };
}

/** Unlike anyOf, a condition lets an editor report the faults of the file's own version alone. */
function ofVersion(version: number, schema: unknown, otherwise: unknown): JsonObject {
  return {
    if: { required: ["schemaVersion"], properties: { schemaVersion: { enum: [String(version), version] } } },
    // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
    then: schema,
    else: otherwise,
  };
}
