import type { Command } from "commander";
import { expect, test } from "vitest";
import { commandPathOf, program } from "../../src/cli/command-tree.js";
import { below, COMMANDS, commandAt, commandsOf, PAGES, type Page, parsePage } from "./manual.js";

/** The flags of other programs that a page names. */
const FOREIGN: Record<string, string[]> = {
  "docs/install.md": ["--global", "--ignore-scripts"],
};
/** A flag on its own belongs to a command that its page names, or to one of these. */
const IMPLIED = [commandAt(["test"]), commandAt(["cloud", "eval", "run"])];

const flagsIn = (text: string) => [...text.matchAll(/(?<![\w-])--[a-z][\w-]*/g)].map(([flag]) => flag);
const takes = (command: Command, flag: string) =>
  flag === "--help" || command.options.some(({ long }) => long === flag);

/** The commands that a text may mean: by its whole path, or in a page on a group by the end of it, as `run --wait`. */
function meant(text: string) {
  const whole = /^(?:npx )?mcp-verdict (?=[a-z-])(.*)/s.exec(text)?.[1];
  const words = (whole ?? text).split(/\s+/);
  const starts = whole ? [program] : COMMANDS;
  return starts.flatMap((start) => {
    const command = commandAt(words, start);
    if (command === start && !whole) return [];
    const [next = ""] = words.slice(
      commandPathOf(command).slice(commandPathOf(start).length).match(/\S+/g)?.length,
    );
    return { command, unknown: command.commands.length > 0 && /^[a-z][a-z-]*$/.test(next) };
  });
}

/** The spans of a page, and the commands in its blocks, including those of CI files. */
function mentionsOf({ spans, blocks }: Page) {
  const lines = blocks.flatMap(({ text }) => commandsOf(text)).map((line) => line.replace(/ #.*/, ""));
  const commands = lines.flatMap((line) => line.match(/(?<![\w/-])mcp-verdict [a-z][^|;&]*/g) ?? []);
  return [...spans, ...commands];
}

function faultsOf(page: Page) {
  const mentions = mentionsOf(page);
  const named = mentions.flatMap(meant).flatMap(({ command }) => (command === program ? [] : below(command)));
  return mentions.filter((text) => {
    const flags = flagsIn(text).filter((flag) => !FOREIGN[page.path]?.includes(flag));
    if (text.startsWith("--"))
      return !flags.every((flag) => [...named, ...IMPLIED].some((each) => takes(each, flag)));
    const readings = meant(text);
    const fits = ({ command, unknown }) => !unknown && flags.every((flag) => takes(command, flag));
    return readings.length > 0 && !readings.some(fits);
  });
}

test.each(PAGES)("$path names only commands and flags that exist", (page) => {
  expect(faultsOf(page)).toEqual([]);
});

test("a wrong command or flag is found in prose, tables and CI files", () => {
  const wrong = [
    "mcp-verdict tset",
    "cloud eval walk",
    "test --wait",
    "run --record DIR",
    "--colour",
    "--port",
  ];
  const right = ["mcp-verdict test --out FILE", "run --wait", "--record DIR", "jq --raw-output"];
  const prose = [...wrong, ...right].map((text) => `\`${text}\``).join(", ");
  const source = `${prose}\n\n| Flag |\n|---|\n| \`--loud\` |\n\n~~~yaml\n- run: npx mcp-verdict gate --soft\n~~~`;
  expect(faultsOf(parsePage("", source))).toEqual([...wrong, "--loud", "mcp-verdict gate --soft"]);
});

test("every command and flag of the help is in the manual", () => {
  const mentions = PAGES.flatMap(mentionsOf);
  const flags = new Set(mentions.flatMap(flagsIn));
  const named = new Set(mentions.flatMap(meant).map(({ command }) => command));
  const missing = COMMANDS.filter(({ commands }) => commands.length === 0).flatMap((command) => [
    ...(named.has(command) ? [] : [commandPathOf(command)]),
    ...command.options
      .filter(({ hidden, long }) => !hidden && !flags.has(long))
      .map(({ long }) => `${commandPathOf(command)} ${long}`),
  ]);
  expect(missing).toEqual([]);
});
