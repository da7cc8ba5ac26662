import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/command.js";
import { PAGES } from "./manual.js";
import { withReference } from "./reference.js";

test.each(PAGES.filter(({ source }) => source.includes("<!-- generated:")))(
  "$path says what the code does (`npm run generate` writes it again)",
  ({ path, source }) => expect(withReference(source)).toMatchFileSnapshot(join(ROOT, path)),
);

test("a stale section is written again", () => {
  const page = withReference("Before\n<!-- generated: assertions -->\nstale\n<!-- end -->\nAfter");
  expect(page).toMatch(/^Before\n.*\| `toolNeverAttempted` \| `toolName` \|.*\nAfter$/s);
  expect(page).not.toContain("stale");
});
