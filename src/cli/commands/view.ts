import { mkdir, readdir, rm, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { messageOf, RunError, usageError } from "../../core/errors.js";
import { unwritable } from "../../core/files.js";
import { sha256 } from "../../core/hash.js";
import { replaceFile } from "../../core/replace-file.js";
import { renderStructuredRunHtml } from "../../report/html.js";
import { hasScreen, snapBrowserFolder } from "../desktop.js";
import { writeText } from "../files.js";
import type { GlobalFlags } from "../flags/global.js";
import { type LoadedReport, loadReport, runsHere } from "../load-report.js";
import { openWithSystem } from "../open-browser.js";
import { show } from "../output.js";

/** The page holds transcripts. */
const PRIVATE = { mode: 0o600 };
/** How long a page stays that is not pruned with a run. */
const LOOSE_PAGE_MS = 3_600_000;

/** Makes a folder for pages that belong to no stored run, and removes the old ones in it. */
async function prepareLooseFolder(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const removals = (await readdir(folder)).map(async (name) => {
    const path = join(folder, name);
    if (Date.now() - (await stat(path)).mtimeMs > LOOSE_PAGE_MS) await rm(path);
  });
  await Promise.allSettled(removals);
}

/** Writes the page where only this user and their browser can read it. Resolves to its path. */
async function storePage({ run: stored }: LoadedReport, page: string, opens: boolean): Promise<string> {
  const snap = opens ? await snapBrowserFolder() : undefined;
  const folder = snap ? join(snap, "mcp-verdict") : (stored?.folder ?? join(runsHere(), "pages"));
  const path = join(folder, `${stored?.id ?? sha256(page).slice(0, 12)}.html`);
  try {
    if (folder !== stored?.folder) await prepareLooseFolder(folder);
    await replaceFile(path, page, PRIVATE);
    return path;
  } catch (error) {
    throw unwritable(path, error, "reporting", "Write the page somewhere else with --out.");
  }
}

export async function run(
  flags: GlobalFlags & { out?: string; browser: boolean },
  [argument = "last"]: string[],
): Promise<number> {
  const loaded = await loadReport(argument).catch((error: unknown) => {
    throw error instanceof RunError ? error : usageError(messageOf(error));
  });
  const { report, label, gap, run: stored } = loaded;
  const page = renderStructuredRunHtml(report);
  const opens = flags.browser && hasScreen(process.env);
  if (flags.out !== undefined) await writeText(flags.out, page, PRIVATE);
  const path = flags.out === undefined ? await storePage(loaded, page, opens) : resolve(flags.out);
  const opened =
    opens &&
    (await openWithSystem(path).then(
      () => true,
      () => false,
    ));
  return show(
    flags,
    {
      id: stored?.id,
      startedAt: stored?.index.startedAt,
      verdict: report.verdict,
      warning: gap,
      path,
      opened,
    },
    gap,
    `${opened ? "Opening the page" : "The page"} of ${label}:`,
    `  ${path}`,
    flags.browser &&
      !opened &&
      "No browser can be opened here. Copy the file to a machine that has one: it needs no other.",
  );
}
