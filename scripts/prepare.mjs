// Builds, unless dist/ was built from these sources. npm asks for a build at each `ci`, `link` and `pack`.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { digestOf } from "./digest.mjs";

const STAMP = ".cache/build-digest";
const sources = digestOf([
  "package.json",
  "package-lock.json",
  "node_modules/.package-lock.json",
  "tsconfig.json",
  "tsconfig.types.json",
  "scripts",
  "src",
]);
const state = () => `${sources} ${digestOf(["dist"])}`;

if (!existsSync(STAMP) || readFileSync(STAMP, "utf8") !== state()) {
  await import("./build.mjs");
  mkdirSync(".cache", { recursive: true });
  writeFileSync(STAMP, state());
}
