// What the build changes in third-party code.
import { readFileSync } from "node:fs";

/** Packages that take zod as a whole would bring its messages in every language into each command. */
const englishOnly = {
  name: "english-only",
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

/** The AI SDK adds its name by copying all headers into a `Headers` and out again, three times for each model call. */
const plainHeaders = {
  name: "plain-headers",
  setup: ({ onLoad }) =>
    onLoad({ filter: /provider-utils.dist.index\.mjs$/ }, ({ path }) => {
      const source = readFileSync(path, "utf8");
      const contents = source.replace(
        "new Headers(normalizeHeaders(headers))",
        "new Map(Object.entries(normalizeHeaders(headers)))",
      );
      if (contents === source) throw new Error(`${path} has changed. Update or remove plainHeaders.`);
      return { contents };
    }),
};

export const plugins = [englishOnly, plainHeaders];
