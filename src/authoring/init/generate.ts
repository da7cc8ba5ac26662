import type { Cost } from "../../core/cost.js";
import { usageError } from "../../core/errors.js";
import type { Redactor } from "../../core/redact.js";
import type { RunIssue } from "../../core/result.js";
import { plural } from "../../core/text.js";
import type { ToolDefinition } from "../../core/tools.js";
import { ISSUE_OF_FAILURE, Issues } from "../../engine/index.js";
import type { Route } from "../../models/route.js";
import type { Settings } from "../../options/settings.js";
import { MAX_TABLE_ROWS } from "../../suite/keys/each.js";
import { tableParserFor } from "../../suite/tables/formats.js";
import { type RequestRow, type Shortfall, writeRequests } from "./requests.js";
import { openWriter } from "./writer.js";
import { printableJson } from "./yaml-text.js";

export interface GenerateOptions {
  perTool: number;
  settings: Settings;
  /** Told before anything is spent. */
  onStart?: (tools: number, model: string) => void;
}

export interface GeneratedTable {
  file: string;
  perTool: number;
  /** Rows that were written now, and that the table had before. */
  written: number;
  kept: number;
  short: Shortfall[];
  /** Why calls gave no reply: the first message of each kind. */
  failures: string[];
  issues: RunIssue[];
  cost: Cost;
}

interface TableInput extends GenerateOptions {
  file: string;
  /** What the file holds now, or nothing. */
  text: string;
  route: Route;
  tools: readonly ToolDefinition[];
  wanted: ReadonlySet<string>;
  redactor: Redactor;
  signal: AbortSignal;
}

/** JSON Lines, so that rows are added without touching the others, and a search for suites never takes it for one. */
export function tableBeside(suiteFile: string): string {
  return suiteFile.replace(/(?:\.ya?ml)?$/i, ".requests.jsonl");
}

function rowsIn(text: string, file: string): RequestRow[] {
  const rows = tableParserFor(file)?.(text, [], file).rows ?? [];
  return rows.map(({ values }) => ({ tool: String(values.tool), request: String(values.request) }));
}

/**
 * Fills the table up to `perTool` requests for each tool, and returns its new text. `beforeSpending` runs once
 * nothing else can refuse the work.
 */
export async function generateTable(
  input: TableInput,
  beforeSpending: () => Promise<void>,
): Promise<{ text: string; generated: GeneratedTable }> {
  const { file, perTool, route, tools, wanted, redactor } = input;
  if (perTool * wanted.size > MAX_TABLE_ROWS) {
    throw usageError(
      `${plural(perTool, "request")} for each of ${wanted.size} tools are more than the ${MAX_TABLE_ROWS} rows of a table.`,
      `Use --generate ${Math.floor(MAX_TABLE_ROWS / wanted.size)} or less.`,
    );
  }
  const existing = rowsIn(input.text, file);
  const writer = await openWriter(route, input.settings, redactor, input.signal);
  try {
    await beforeSpending();
    input.onStart?.(wanted.size, route.effectiveModel);
    const order = { tools, wanted, perTool, existing, redactor, ask: writer.ask };
    const { rows, short, failures } = await writeRequests(order);
    const kinds = new Map(failures.toReversed().map(({ cause, message }) => [cause, redactor.text(message)]));
    const issues = new Issues(redactor);
    for (const [cause, message] of kinds) {
      const code = ISSUE_OF_FAILURE[cause];
      if (code) issues.add(code, message);
    }
    const lines = rows.map((row) => `${printableJson({ ...row, writtenBy: route.effectiveModel })}\n`);
    const isOpenLine = lines.length > 0 && input.text !== "" && !input.text.endsWith("\n");
    return {
      text: input.text + (isOpenLine ? "\n" : "") + lines.join(""),
      generated: {
        ...{ file, perTool, written: rows.length, kept: existing.length, short },
        ...{ failures: [...kinds.values()], issues: issues.list, cost: writer.cost() },
      },
    };
  } finally {
    writer.close();
  }
}
