import fc from "fast-check";
import { marked } from "marked";
import { SaxesParser } from "saxes";
import { expect, test } from "vitest";
import { assembleRunSet } from "../../src/report/assemble.js";
import { evidenceOfReport, summaryOfReport } from "../../src/report/evidence.js";
import { type GateResult, gateDocument, gatePayload, gateSheet } from "../../src/report/gate.js";
import { sheetHtml } from "../../src/report/html.js";
import { renderGateJUnitXml } from "../../src/report/junit/gate.js";
import { renderStructuredRunMarkdown } from "../../src/report/markdown.js";
import { formatSheet } from "../../src/report/sheet.js";
import { escapeMarkdown, sheetMarkdown } from "../../src/report/sheet-markdown.js";
import { compareRuns } from "../../src/verdict/compare.js";
import { applyGates } from "../../src/verdict/gates.js";
import { FILE_NOT_RUN, fail, outage, report, reportHolding, row } from "../report/fixtures.js";
import { before, NOW, rated, STRICT, waiver } from "./support.js";

function result(document, granted?): GateResult {
  const [run, baseline] = [evidenceOfReport(document, { runId: "run" }), before([rated("c", 5, 5)])];
  const gate = applyGates(run, {}, { baseline, waiver: granted && { granted, now: NOW } });
  return {
    command: "gate",
    report: gate,
    run,
    baseline,
    comparison: compareRuns(baseline, run),
    summaries: [summaryOfReport(document)],
  };
}

const FORMATS: Record<string, (result: GateResult) => string> = {
  human: (each) => formatSheet(gateSheet(each)),
  json: (each) => JSON.stringify(gatePayload(each)),
  summary: (each) => JSON.stringify(gateDocument(each)),
  junit: renderGateJUnitXml,
  html: (each) => sheetHtml(gateSheet(each)),
  markdown: (each) => sheetMarkdown(gateSheet(each)).replaceAll("\u2060", ""),
};

function xmlTags(xml: string) {
  const tags = [];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name }) => tags.push(name));
  parser.write(xml).close();
  return tags;
}

const htmlTags = (html: string) => new Set([...html.matchAll(/<(\w+)/g)].map(([, name]) => name));
const failed = report([rated("c", 1, 5, STRICT)]);

test.each(Object.entries(FORMATS))(
  "%s names the waiver, the caveats and the decision summary",
  (_, render) => {
    const selection = {
      requested: ["c"],
      selected: ["c"],
      skipped: [{ caseId: "d", reason: "notSelected" as const }],
    };
    const text = render(
      result(report([rated("c", 1, 5, STRICT)], { selection }, { inference: "replayed" }), waiver()),
    );
    for (const part of [
      "waived",
      "owner@example.com",
      "known regression",
      "2026-05-01T01:00:00Z",
      "is partial",
      "was replayed",
      "The run failed",
    ]) {
      expect(text).toContain(part);
    }
    expect(text).toMatch(/cases? passed|caseVariant/);
    expect(render(result(report([rated("c", 5, 5)], {}, { inference: "scripted" })))).toContain(
      "was scripted",
    );
    expect(render(result(failed))).not.toMatch(/is partial|replayed|scripted|[Ww]aive/);
  },
);

test("JUnit fails, skips or errs as the gate does, and a waived gate is no pass", () => {
  const results = (each) =>
    xmlTags(renderGateJUnitXml(each)).filter((tag) => /failure|skipped|error/.test(tag));
  expect(results(result(report([rated("c", 5, 5)])))).toEqual([]);
  expect(results(result(failed))).toEqual(["failure"]);
  expect(results(result(failed, waiver()))).toEqual(["skipped", "skipped"]);
  expect(results(result(report([row("c", [outage()])]), waiver()))).toEqual(["error", "skipped"]);
  expect(gateDocument(result(failed, waiver()))).toMatchObject({ passed: false, outcome: "waived" });
});

test("markup in titles, reasons and waivers stays text", () => {
  const hostile =
    '<script>x</script> ]]> "\u001b[31m\n::error::x\n# h | [a](http://b.example) ![i](j) @team #12 www.c.example `d`';
  const [loud, quiet] = [hostile, "plain"].map((text) =>
    result(reportHolding(text), waiver({ reason: text })),
  );
  expect(xmlTags(FORMATS.junit(loud))).toEqual(xmlTags(FORMATS.junit(quiet)));
  expect(htmlTags(FORMATS.html(loud))).toEqual(htmlTags(FORMATS.html(quiet)));
  const pages = [
    [loud, quiet].map((each) => sheetMarkdown(gateSheet(each))),
    [hostile, "plain"].map((text) => renderStructuredRunMarkdown(reportHolding(text))),
  ];
  for (const [page, plain] of pages) {
    expect(htmlTags(marked.parse(page))).toEqual(htmlTags(marked.parse(plain)));
    expect(page).not.toMatch(/@team|#12|::error|http:\/\//);
  }
  expect(FORMATS.human(loud)).not.toContain("\u001b");
});

test("any text reads back from Markdown as itself", () => {
  const piece = fc.constantFrom(
    ..."\\`*_[]()<>|~&#!-+=.: a1@$",
    "www.a.co",
    "https://a.co",
    "a@b.co",
    "&amp;",
    "1. ",
  );
  const entities = { "&lt;": "<", "&gt;": ">", "&amp;": "&" };
  fc.assert(
    fc.property(fc.array(piece, { minLength: 1 }), (pieces) => {
      const text = pieces.join("").trim();
      fc.pre(text !== "");
      const html = marked.parse(escapeMarkdown(text));
      expect([...htmlTags(html)]).toEqual(["p"]);
      expect(
        html
          .slice(3, -5)
          .replaceAll("\u2060", "")
          .replace(/&(?:lt|gt|amp);/g, (entity) => entities[entity]),
      ).toBe(text);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("a run in Markdown shows failures and files that did not run, and fits a comment", () => {
  const page = renderStructuredRunMarkdown(assembleRunSet([failed], [FILE_NOT_RUN], 1));
  expect(page).toMatch(/^## ❌ Failed.*broken.yaml.*1\/5 passed.*read_note was never called/s);
  expect(page).not.toContain("RESULT-TEXT");
  const rows = Array.from({ length: 200 }, (_, at) =>
    row(`c${at}`, [fail("é".repeat(600))], { title: "é".repeat(200) }),
  );
  const long = renderStructuredRunMarkdown(report(rows));
  expect(Buffer.byteLength(long)).toBeLessThan(65_535);
  expect(long).toContain("left out for length");
});
