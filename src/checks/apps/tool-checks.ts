import { toJson } from "../../core/exact-json.js";
import { isObject, type JsonObject } from "../../core/json.js";
import {
  type CheckFinding,
  type ConformanceCheck,
  couldNotRun,
  pass,
  violation,
} from "../conformance/check.js";
import { type AppsCatalog, isUiUri, metaOf, OLD_KEY } from "./catalog.js";
import { appsMust, isWrongAnswer, judgeEach, type Remark } from "./judge.js";

const AUDIENCES: readonly unknown[] = ["model", "app"];
const TOOL_NAME = /^[\w.-]{1,128}$/;

function surveyTools(
  { tools }: AppsCatalog,
  subjects: readonly JsonObject[],
  remarks: (tool: JsonObject) => Iterable<Remark>,
): CheckFinding {
  const name = (tool: JsonObject): string => `Tool "${tool.name}"`;
  return judgeEach({ subjects, name, remarks, gap: tools.error, none: "No tool has a widget." });
}

/** Two keys that differ and an empty visibility fail, though the specification neither allows nor forbids them. */
function* linkRemarks(tool: JsonObject): Generator<Remark> {
  const meta = metaOf(tool);
  const [ui, old] = [meta.ui ?? {}, meta[OLD_KEY] ?? undefined];
  if (!isObject(ui)) return yield { fault: "has a _meta.ui that is not an object." };
  const [current, visibility] = [ui.resourceUri ?? undefined, ui.visibility ?? AUDIENCES];
  const uri = current ?? old;
  if (uri !== undefined && !isUiUri(uri)) yield { fault: `names ${toJson(uri)}, which is not a ui:// URI.` };
  if (old !== undefined && current === undefined)
    yield { advice: `has only the deprecated _meta["${OLD_KEY}"]. Add _meta.ui.resourceUri.` };
  else if (old !== undefined && old !== current)
    yield { fault: `names one resource in _meta.ui.resourceUri and another in _meta["${OLD_KEY}"].` };
  if (
    !Array.isArray(visibility) ||
    visibility.length === 0 ||
    !visibility.every((each) => AUDIENCES.includes(each))
  )
    yield { fault: `has the visibility ${toJson(visibility)}; it must list "model", "app" or both.` };
}

export const TOOL_CHECKS: readonly ConformanceCheck<AppsCatalog>[] = [
  {
    id: "ui-tools-present",
    category: "tools",
    title: "A tool has a widget",
    description: "At least one tool names a UI resource in its _meta.",
    // MCP Apps is optional, but it is this suite's premise: a server that has lost its widgets must not pass.
    spec: appsMust("resource-discovery"),
    run({ tools, uiTools }) {
      if (tools.error && isWrongAnswer(tools.error)) return violation(tools.error.message);
      if (uiTools.length > 0) return pass({ tools: uiTools.map(({ name }) => name) });
      if (tools.error) return couldNotRun(tools.error.message);
      return violation("No tool has _meta.ui.resourceUri, so a host would show no widget.");
    },
  },
  {
    id: "ui-tool-metadata-valid",
    category: "tools",
    title: "Tools name their widgets correctly",
    description:
      "A tool's resourceUri is a ui:// URI, both of its keys agree, and its visibility lists model or app.",
    spec: appsMust("resource-discovery"),
    run(catalog) {
      const { tools, uiTools } = catalog;
      const counts = new Map<unknown, number>();
      for (const { name } of tools.items) counts.set(name, (counts.get(name) ?? 0) + 1);
      // A tool that only widgets call has a visibility and no resource.
      const subjects = new Set([...uiTools, ...tools.items.filter((tool) => metaOf(tool).ui)]);
      return surveyTools(catalog, [...subjects], function* (tool) {
        yield* linkRemarks(tool);
        if (counts.get(tool.name) !== 1) yield { advice: "has the same name as another tool." };
        if (!TOOL_NAME.test(String(tool.name)))
          yield { advice: "should be named with 1 to 128 letters, digits, _, . and -." };
      });
    },
  },
  {
    id: "ui-tool-input-schema-valid",
    category: "tools",
    title: "Tools with a widget have an input schema",
    description: "The inputSchema of a tool with a widget is a JSON Schema object.",
    spec: {
      url: "https://modelcontextprotocol.io/specification/2025-11-25/server/tools#tool",
      level: "MUST",
    },
    run: (catalog) =>
      surveyTools(catalog, catalog.uiTools, function* ({ inputSchema }) {
        if (!isObject(inputSchema)) yield { fault: "has no inputSchema object." };
        else if (inputSchema.type !== "object")
          yield { fault: 'has an inputSchema whose "type" is not "object".' };
      }),
  },
];
