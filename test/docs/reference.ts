import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Command, Option } from "commander";
import { parse } from "yaml";
import { APPS_CHECKS } from "../../src/checks/apps/suite.js";
import { ISSUER_PROBES } from "../../src/checks/oauth/issuer-probes.js";
import { SERVER_PROBES } from "../../src/checks/oauth/server-probes.js";
import { PROTOCOL_CHECKS } from "../../src/checks/protocol/suite.js";
import { commandPathOf, program } from "../../src/cli/command-tree.js";
import { assertionDefinitions } from "../../src/grading/assertions.js";
import { STANDARD_CHECKS } from "../../src/grading/standard-checks.js";
import { suiteJsonSchema } from "../../src/suite/json-schema.js";
import { ROOT } from "../support/command.js";
import { COMMANDS } from "./manual.js";

const code = (text: string) => `\`${text}\``;
/** Help text has angle brackets and bars, which Markdown would read as its own. */
const plain = (text: string) =>
  text.replace(/`[^`]*`|[<|]/g, (found) => (found.length > 1 ? found : `\\${found}`));

function table(head: string[], rows: string[][]) {
  const line = (cells: string[]) => `| ${cells.join(" | ")} |`;
  return [line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)].join("\n");
}

function flagLine({ flags, description, argChoices, defaultValue, negate }: Option) {
  const choices = argChoices?.some((choice) => !description.includes(choice))
    ? `: ${argChoices.join(", ")}`
    : "";
  const byDefault =
    negate || !["string", "number"].includes(typeof defaultValue) ? "" : ` (default: ${defaultValue})`;
  return `- ${code(flags)} ${plain(description)}${choices}${byDefault}`;
}

function commands() {
  const listed = new Set<string>();
  const isNew = ({ long, description, hidden }: Option) =>
    !hidden && listed.size < listed.add(`${long} ${description}`).size;
  const entry = (command: Command) => {
    const usage = command.registeredArguments.map((each) => {
      const name = each.name() + (each.variadic ? "..." : "");
      return each.required ? `<${name}>` : `[${name}]`;
    });
    const head = `**${code([commandPathOf(command), ...usage].join(" "))}** ${plain(command.description())}`;
    return [head, ...command.options.filter(isNew).map(flagLine)].join("\n");
  };
  return COMMANDS.flatMap((command) => [
    ...(command.parent === program ? [`## ${command.name()}`] : []),
    // A group has no flags of its own.
    ...(command !== program && (command.commands.length === 0 || command.options.length > 0)
      ? [entry(command)]
      : []),
  ]).join("\n\n");
}

/** Keys whose own keys have a table of their own. */
const ELSEWHERE = ["cases", "defaults", "steps", "assertions"];

function keys() {
  const { else: later, definitions } = JSON.parse(JSON.stringify(suiteJsonSchema()));
  const file = later.else;
  const resolved = (node) => {
    const ref = node.$ref ?? node.allOf?.[0].$ref;
    return ref ? { ...definitions[ref.split("/").at(-1)], ...node } : node;
  };
  const propertiesOf = (node) =>
    node.properties ??
    [node.items, ...(node.anyOf ?? [])].flatMap((part) => (part && propertiesOf(resolved(part))) ?? [])[0];
  const shown = new Set<string>();
  const isNew = (line: string) => shown.size < shown.add(line).size;
  /** Each key once: what a case shares with `defaults` stands there. Keys below it with no description are only named. */
  const rows = (node, path: string): string[][] =>
    Object.entries(propertiesOf(node) ?? {}).flatMap(([key, value]) => {
      const { description } = resolved(value);
      if (!description && !path) throw new Error(`The suite key "${key}" has no description.`);
      if (!description || !isNew(`${key} ${description}`) || description.startsWith("Replaces defaults"))
        return [];
      const inner = ELSEWHERE.includes(key) || description.startsWith("Loads, but") ? {} : resolved(value);
      const named = Object.entries(propertiesOf(inner) ?? {}).filter(
        ([, each]) => !resolved(each).description,
      );
      const others = named.length > 0 ? ` Other keys: ${named.map(([name]) => code(name)).join(", ")}.` : "";
      return [[code(path + key), plain(description) + others], ...rows(inner, `${path}${key}.`)];
    });
  const shared = Object.keys(file.properties.defaults.properties)
    .filter((key) => key in propertiesOf(file.properties.cases))
    .map(code);
  return [
    table(["At the top", "Meaning"], rows(file, "")),
    table(["Under `defaults`", "Meaning"], rows(file.properties.defaults, "")),
    `A case can have its own ${shared.join(", ")}.`,
    table(["In a case", "Meaning"], rows(file.properties.cases, "")),
  ].join("\n\n");
}

function standard() {
  return Object.entries(STANDARD_CHECKS)
    .map(([id, { type, ...fields }]) => `${code(id)} (${[type, ...Object.values(fields)].join(" ")})`)
    .join(", ");
}

function assertions() {
  const rows = assertionDefinitions.map(({ type, heuristic, fields, doc }) => [
    `${code(type)}${heuristic ? " †" : ""}`,
    Object.entries(fields)
      .map(([name, field]) => code(field.safeParse(undefined).success ? `${name}?` : name))
      .join(", "),
    doc,
  ]);
  return table(["Type", "Fields", "Passes when"], rows);
}

function checks() {
  const suites = {
    Protocol: PROTOCOL_CHECKS,
    Apps: APPS_CHECKS,
    OAuth: [...SERVER_PROBES, ...ISSUER_PROBES],
  };
  return Object.entries(suites)
    .map(([name, all]) =>
      table(
        [name, "Passes when"],
        all.map(({ id, spec, description }) => [
          code(id),
          plain(description) + (spec.level === "MUST" ? "" : ` (${spec.level})`),
        ]),
      ),
    )
    .join("\n\n");
}

function action() {
  const { inputs, outputs } = parse(readFileSync(join(ROOT, "action.yml"), "utf8"));
  const rows = (all: object) =>
    Object.entries(all).map(([name, { description, default: value }]) => [
      code(name),
      plain(description) + (value && !value.startsWith("$") ? ` Default: ${code(value)}` : ""),
    ]);
  return [table(["Input", "Meaning"], rows(inputs)), table(["Output", "Value"], rows(outputs))].join("\n\n");
}

const SECTIONS = { commands, keys, assertions, standard, checks, action };

/** The page, with what stands between each pair of markers written afresh from the code. */
export function withReference(page: string) {
  return page.replace(
    /(<!-- generated: (\w+) -->).*?(<!-- end -->)/gs,
    (_, start, name, end) => `${start}\n${SECTIONS[name]()}\n${end}`,
  );
}
