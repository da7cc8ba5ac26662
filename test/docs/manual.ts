import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { marked } from "marked";
import { program } from "../../src/cli/command-tree.js";
import { registerCommands } from "../../src/cli/register.js";
import { ROOT } from "../support/command.js";

export interface Block {
  lang: string;
  text: string;
}

export function parsePage(path: string, source: string) {
  const blocks: Block[] = [];
  /** What stands in backticks, in prose or in a table. */
  const spans: string[] = [];
  marked.walkTokens(marked.lexer(source), (token) => {
    if (token.type === "code") blocks.push({ lang: token.lang ?? "", text: token.text });
    if (token.type === "codespan") spans.push(token.text);
  });
  return { path, source, blocks, spans };
}
export type Page = ReturnType<typeof parsePage>;

const inDocs = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
export const PAGES = [
  "README.md",
  "skills/mcp-verdict/SKILL.md",
  ...inDocs.map((name) => `docs/${name}`),
].map((path) => parsePage(path, readFileSync(join(ROOT, path), "utf8")));

export const isShell = ({ lang }: Block) => /^(sh|bash|shell|zsh|console)$/.test(lang);

/** A script's commands, without the lines that are only a comment. */
export function commandsOf(script: string) {
  return script
    .split(/(?<!\\)\n/)
    .map((line) => line.trim())
    .filter((line) => /^[^#]/.test(line));
}

registerCommands();
export const below = (parent: Command): Command[] => [parent, ...parent.commands.flatMap(below)];
/** The root, and every group and command. */
export const COMMANDS = below(program);

/** The deepest command that the first words name. */
export function commandAt(words: string[], parent = program): Command {
  const child = parent.commands.find((each) => each.name() === words[0]);
  return child ? commandAt(words.slice(1), child) : parent;
}

/** The command that a line of shell starts, if it starts `mcp-verdict`. */
export function commandIn(line: string) {
  const words = /(?<![\w/-])mcp-verdict (.*)/s.exec(line.replace(/ #.*/, ""))?.[1].split(/\s+/);
  return words && commandAt(words);
}

/** The examples that a command's `--help` prints. */
export function examplesIn(command: Command) {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  const sections = [...help.matchAll(/^(?:Examples?|Quick start):\n((?: {2}.*\n)+)/gm)];
  return sections.flatMap(([, lines]) => commandsOf(lines));
}
