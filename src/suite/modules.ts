import { readFileSync } from "node:fs";
import { FileError, unreadable } from "../core/files.js";
import { sha256 } from "../core/hash.js";
import { isObject, type JsonObject } from "../core/json.js";
import { pathBesideSuite } from "../core/suite-folder.js";
import type { Path, SuiteFault } from "./findings.js";
import { plainSource } from "./parse.js";

/** The module of a `custom` assertion. It is only read here, and never run. */
export interface CheckModule {
  path: string;
  hash: string;
}

/** The keys under which an assertion can stand. */
const HOLDERS = ["cases", "steps", "assertion", "assertions", "checks"];

function* modulesIn(value: unknown, path: Path): Generator<[module: string, Path]> {
  if (Array.isArray(value)) for (const [at, item] of value.entries()) yield* modulesIn(item, [...path, at]);
  if (!isObject(value)) return;
  if (value.type === "custom" && typeof value.module === "string" && value.module !== "")
    yield [value.module, [...path, "module"]];
  for (const key of HOLDERS) if (value[key]) yield* modulesIn(value[key], [...path, key]);
}

function readModule(suiteFile: string, module: string): CheckModule {
  const path = pathBesideSuite(suiteFile, module, module);
  try {
    return { path, hash: sha256(plainSource(readFileSync(path, "utf8"))) };
  } catch (error) {
    throw unreadable(module, error);
  }
}

/** Each module by its path as written. A suite with no file has none. */
export function readModules(
  data: JsonObject,
  suiteFile: string | undefined,
): { modules: Map<string, CheckModule>; faults: SuiteFault[] } {
  const modules = new Map<string, CheckModule>();
  const faults: SuiteFault[] = [];
  if (suiteFile === undefined) return { modules, faults };
  for (const [module, path] of modulesIn(data, [])) {
    try {
      if (!modules.has(module)) modules.set(module, readModule(suiteFile, module));
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      faults.push({ path, message: error.message });
    }
  }
  return { modules, faults };
}
