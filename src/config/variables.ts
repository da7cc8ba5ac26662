import { homedir } from "node:os";
import { basename, sep } from "node:path";
import { isLaneVariable } from "../core/isolation.js";
import { ownMember } from "../core/json.js";
import { isSecretName } from "../core/secrets.js";

/** `${NAME}`, `${NAME:-default}` and `${kind:name}`. Other shell forms, such as `${1}`, are left as they are. */
const REFERENCE = /\$\{(?:([a-z]+):(?![-=?+\d])([^{}]+?)|([A-Za-z_]\w*|\/))(?::-((?:[^{}]|\{[^{}]*\})*))?\}/g;

/** Gemini CLI's `$NAME`, or one of the above. */
const SHELL_REFERENCE = new RegExp(`${REFERENCE.source}|\\$([A-Za-z_]\\w*)`, "g");

/** How a client writes a reference: `${NAME}`, also `$NAME`, `{env:NAME}` and `{file:path}`, or not at all. */
export type Syntax = "braces" | "shell" | "opencode" | "none";

interface VariableSources {
  syntax: Syntax;
  env: NodeJS.ProcessEnv;
  workspace: string;
  /** The values that only some files have. */
  more?: [name: string, value: string][];
  /** For the syntax that can name a file. */
  readFile?(path: string, keys: string[]): string;
}

/** Expands the references in one config entry, and remembers what it met. */
export class Variables {
  /** The references with no value, each with the place where it first stood. */
  readonly unresolved = new Map<string, string[]>();
  /** Values that came from files, or from variables named like credentials. */
  readonly secrets = new Set<string>();
  readonly #sources: VariableSources;
  readonly #editorValues: Map<string, () => string>;

  constructor(sources: VariableSources) {
    const { workspace, more = [] } = sources;
    this.#sources = sources;
    this.#editorValues = new Map([
      ["workspaceFolder", () => workspace],
      ["workspacePath", () => workspace],
      ["workspaceFolderBasename", () => basename(workspace)],
      ["userHome", homedir],
      ["pathSeparator", () => sep],
      ["/", () => sep],
      ["CLAUDE_PROJECT_DIR", () => workspace],
      ...more.map(([name, value]) => [name, () => value] as const),
    ]);
  }

  lookUp(name: string): string | undefined {
    // Each lane fills in its own, when its server starts.
    if (isLaneVariable(name)) return `\${${name}}`;
    const { env } = this.#sources;
    return this.#noted(name, ownMember(env, name) ?? this.#editorValues.get(name)?.());
  }

  /** The value of a variable that the entry cannot do without. */
  demand(name: string, keys: string[]): string {
    return this.lookUp(name) || this.#missing(name, keys);
  }

  expand(text: string, keys: string[]): string {
    const { syntax } = this.#sources;
    if (syntax === "none") return text;
    if (syntax === "opencode") return this.#expandOpencode(text, keys);
    return text.replace(
      syntax === "shell" ? SHELL_REFERENCE : REFERENCE,
      (whole, kind?: string, ofKind?: string, plain?: string, fallback?: string, bare?: string) => {
        const isBare = !whole.startsWith("${");
        const name = isBare ? `${bare}` : (plain ?? (kind === "env" ? `${ofKind}` : `${kind}:${ofKind}`));
        if (isLaneVariable(name) && fallback !== undefined)
          return `\${${name}:-${this.expand(fallback, keys)}}`;
        const found = this.lookUp(name);
        if (fallback !== undefined) return found || (this.#noted(name, this.expand(fallback, keys)) ?? "");
        if (found !== undefined) return found;
        if (syntax === "shell" && (keys[0] === "env" || keys[0] === "headers"))
          return this.#orEmpty(name, keys);
        // It may be meant for a shell that the entry starts, or be part of a URL.
        return isBare ? whole : this.#missing(name, keys);
      },
    );
  }

  #expandOpencode(text: string, keys: string[]): string {
    return text
      .replace(/\{env:([^{}]+)\}/g, (_, name: string) => this.lookUp(name) ?? this.#orEmpty(name, keys))
      .replace(/\{file:([^{}]+)\}/g, (_, path: string) => {
        const content = this.#sources.readFile?.(path, keys).trim() ?? "";
        this.secrets.add(content);
        return content;
      });
  }

  /** Some clients read an unset variable as empty. A missing credential would then show only as a 401. */
  #orEmpty(name: string, keys: string[]): string {
    const needed = keys[0] === "url" || (keys[0] === "headers" && /^authorization$/i.test(keys[1] ?? ""));
    return needed ? this.#missing(name, keys) : "";
  }

  #missing(name: string, keys: string[]): string {
    if (!this.unresolved.has(name)) this.unresolved.set(name, keys);
    return `\${${name}}`;
  }

  #noted(name: string, value: string | undefined): string | undefined {
    // To a shell, PWD is a folder and no password.
    if (value && isSecretName(name) && !/^(?:OLD)?PWD$/.test(name)) this.secrets.add(value);
    return value;
  }
}
