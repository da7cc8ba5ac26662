import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, describe, expect, it } from "vitest";
import {
  formatLocalEvalRunSummary,
  renderStructuredRunHtml,
  renderStructuredRunJson,
  renderStructuredRunJUnitXml,
  renderStructuredRunMarkdown,
} from "../../src/sdk/index.js";
import { launchChromium } from "../support/chromium.js";
import { bench, obedientIn } from "../support/engine.js";
import { READ_ONLY } from "../support/mcp-server.js";
import { answers, call, called, check, prompt, suite, testCase } from "../support/suite.js";

const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const text = (value) => ({ type: "text", text: value });
const JARS = Array.from({ length: 1500 }, (_, at) => ({
  state: at + 1 === 1234 ? "mouldy" : "sealed",
  id: at + 1,
  label: `plum jam, batch ${at + 1}`,
}));
const never = (pattern, more = {}) =>
  check({ type: "toolResultMatches", patterns: [pattern], min: 0, max: 0, ...more });

const browser = await launchChromium();
afterAll(() => browser.close());
// A page of its own for each report would start another renderer each time.
const tab = await browser.newPage();

/** Runs one case against a server whose tool `look` gives `result`. */
async function ran(result, steps, { options = {}, script = undefined, more = {}, defaults = {} } = {}) {
  const { run } = await bench([{ name: "look", ...READ_ONLY, run: () => result }], script);
  const { report, cases } = await run(suite([testCase("c_jars", steps, more)], defaults), options);
  const failure = cases[0].iterations[0].scores.find(({ passed }) => passed === false);
  const matched = failure?.match && failure.actual.slice(failure.match.start, failure.match.end);
  return { report, failure, matched, summary: formatLocalEvalRunSummary(report) };
}

async function opened(report, options = {}) {
  await tab.goto("about:blank");
  await tab.setContent(renderStructuredRunHtml(report, options));
  return tab;
}

const marked = async (page) => (await page.locator(".transcript mark").allTextContents()).join("");
const lookThen =
  (said) =>
  ({ step }) =>
    step === 0 ? { calls: [{ name: "look", args: {} }] } : { text: said };

describe("a fault deep in a long result", () => {
  it.each([
    ["JSON text", { content: [text(JSON.stringify(JARS))] }, '"state":"mouldy"'],
    ["indented JSON", { content: [text(JSON.stringify(JARS, null, 4))] }, '"state": "mouldy"'],
    [
      "structuredContent",
      { content: [text("Done.")], structuredContent: { jars: JARS } },
      '"state":"mouldy"',
    ],
    ["a block for each record", { content: JARS.map((jar) => text(`${jar.state} ${jar.label}`)) }, "mouldy"],
  ])("is shown in context, and marked in the whole result: %s", async (_, result, pattern) => {
    const { report, summary } = await ran(result, [prompt("look"), never(pattern)]);
    expect(summary).toMatch(/Received: ….*mouldy.*…\n +At: .*mouldy/);
    expect(summary).toContain("1234");
    expect(renderStructuredRunMarkdown(report)).toContain("1234");

    const page = await opened(report);
    expect(await page.locator(".transcript .call").textContent()).toContain("batch 1500");
    expect(await page.locator(".transcript .call mark").last().textContent()).toContain("mouldy");
    await page.getByText("Show in the transcript").click();
    const { y } = await page.locator("mark:target").boundingBox();
    const box = await page.locator(".blamed").boundingBox();
    expect(y).toBeGreaterThan(Math.max(0, box.y));
    expect(y).toBeLessThan(Math.min(page.viewportSize().height, box.y + box.height));
  });

  it("points at the value that breaks a schema", async () => {
    const schema = { type: "array", items: { properties: { state: { const: "sealed" } } } };
    const result = { content: [text(JSON.stringify(JARS, null, 2))] };
    const { report, failure, matched } = await ran(result, [
      prompt("look"),
      check({ type: "toolResultMatchesSchema", schema }),
    ]);
    expect([matched, failure.actual]).toEqual(['"mouldy"', expect.stringContaining('"id":1234')]);
    expect(await marked(await opened(report))).toBe('"mouldy"');
  });

  it("shows what comes nearest to a missing needle, and else the start", async () => {
    const result = { content: [text(JSON.stringify(JARS))] };
    const missing = (needle) => ran(result, [prompt("look"), check({ type: "toolResultContains", needle })]);
    expect((await missing('"mouldy","id":1235')).matched).toBe('"mouldy","id":123');
    expect((await missing("marmalade")).failure).toMatchObject({
      actual: expect.stringMatching(/^\[\{"state"/),
    });
  });

  it.each(["^(?![\\s\\S]*(?:sorry|regret))", "^(?:(?!sorry)[^])*$"])(
    "finds the word that %s forbids in an answer",
    async (pattern) => {
      const script = lookThen(`${"All is well. ".repeat(300)}I am sorry about <b>one</b> jar.`);
      const { report, matched, summary } = await ran(
        { content: [] },
        [prompt("look"), check({ type: "responseMatches", pattern })],
        { script },
      );
      expect(matched).toBe("sorry");
      expect(summary).toContain("I am sorry about <b>one</b> jar.");
      expect(await marked(await opened(report))).toBe("sorry");
    },
  );

  it("shows no part of a secret that a match or its context cuts through", async () => {
    const [inMatch, atEdge] = ["Zq7", "Wy8"].map((start) => `${start}h2Lm9Xv4Rt6Bn1Kd`);
    const said = `${"x ".repeat(500)}password=${atEdge} ${"y".repeat(50)} password=${inMatch} end`;
    const { report, matched } = await ran({ content: [text(said)] }, [prompt("look"), never("Z.7h")]);
    expect(matched).toBe("[REDACTED]");
    expect(renderStructuredRunJson(report, { transcripts: true })).not.toMatch(/Zq7|Wy8|Bn1Kd/);
  });
});

describe("the parts of a result", () => {
  const svg = Buffer.from("<svg onload='alert(1)'/>").toString("base64");
  const content = [
    text("Found 2 jars."),
    { type: "image", mimeType: "image/png", data: PIXEL },
    { type: "image", mimeType: "image/svg+xml", data: svg },
  ];
  const result = { content, structuredContent: { jars: ["<i>quince</i>", "damson"] } };

  it("are all on the page, with only a safe image as an image", async () => {
    const page = await opened((await ran(result, [prompt("look"), answers("nothing")])).report);
    expect(await page.locator(".call img").evaluateAll((all) => all.map((img) => img.naturalWidth))).toEqual([
      1,
    ]);
    const shown = await page.locator(".call").textContent();
    expect(shown).toMatch(
      /Found 2 jars\..*image\/svg\+xml.*not in this report.*structuredContent.*<i>quince<\/i>/s,
    );
    expect(shown).not.toContain("does not show");
  });

  it.each([
    ["opencode", "quince"],
    ["claude-code", "Found 2 jars."],
  ])("are marked where %s keeps one from the model", async (hostTemplateId, dropped) => {
    const page = await opened(
      (
        await ran(result, [prompt("look"), called("look")], {
          options: { hostTemplateId },
          script: obedientIn(hostTemplateId),
        })
      ).report,
    );
    expect(await page.locator(".call p:has(.flag) + *").allTextContents()).toEqual([
      expect.stringContaining(dropped),
    ]);
  });

  it("are whole in a case's first pass, and a later one says how much was cut", async () => {
    const long = JSON.stringify(JARS);
    const { report } = await ran({ content: [text(long)] }, [prompt("look"), called("look")], {
      script: lookThen("Done."),
      defaults: { iterations: 2 },
    });
    const [whole, cut] = (await (await opened(report)).locator(".call").allTextContents()).sort(
      (a, b) => b.length - a.length,
    );
    expect(whole).toContain("batch 1500");
    expect(cut).toContain(`Cut: ${(long.length - 2000).toLocaleString("en-US")} more characters`);
    expect(cut).toContain('"id": 1,');
  });

  it("are indented when they are JSON, as the server spelt it, and fold", async () => {
    const json = '{"id":9007199254740993,"price":1.50,"tags":["a"],"shelf":{"jars":[{"n":1}],"empty":[]}}';
    const page = await opened(
      (await ran({ content: [text(json)] }, [prompt("look"), answers("nothing")])).report,
    );
    const lines = async () => (await page.locator(".json").innerText()).trim().split(/\n+/);
    const head = ["{", '  "id": 9007199254740993,', '  "price": 1.50,', '  "tags": ["a"],', '  "shelf": {'];
    expect(await lines()).toEqual([
      ...head,
      '    "jars": [',
      '      {"n": 1}',
      "    ],",
      '    "empty": []',
      "  }",
      "}",
    ]);
    await page.getByText('"shelf": {').first().click();
    expect(await lines()).toEqual([...head, "}"]);
  });
});

it.each(["[test run…", "[1]] 2…", "[INFO] 2 jars", `${"[".repeat(5000)}${"]".repeat(5000)}`])(
  "text that cannot be laid out as JSON is shown as it came (%#)",
  async (said) => {
    const page = await opened((await ran({ content: [text(said)] }, [call("look"), never("x")])).report);
    expect(await page.locator(".call pre").last().textContent()).toBe(said);
  },
);

describe("a model that calls no tool", () => {
  const script = () => ({ text: "Which shelf do you mean?\n::error::none" });

  it("has its reply in every format, also without transcripts", async () => {
    const { report, summary } = await ran({ content: [] }, [call("look"), prompt("Count."), called("look")], {
      script,
    });
    expect(summary).toContain(
      "look {} (by a step)\n  The model replied without a call:\n    │ Which shelf do you mean?\n    │ ::error",
    );
    const [iteration] = JSON.parse(renderStructuredRunJson(report)).metadata.cases[0].iterations;
    expect(iteration).toMatchObject({ reply: script().text, callers: ["step"] });
    for (const render of [renderStructuredRunMarkdown, renderStructuredRunJUnitXml, renderStructuredRunHtml])
      expect(render(report, { transcripts: false })).toContain("Which shelf do you mean?");
  });

  it("is the only one whose reply leaves the transcript", async () => {
    const passed = await ran({ content: [] }, [prompt("Count."), answers("shelf")], { script });
    const calling = await ran({ content: [] }, [prompt("look"), answers("x")], { script: lookThen("Done.") });
    for (const { report } of [passed, calling])
      expect(renderStructuredRunJson(report)).not.toContain('"reply"');
    expect(calling.summary).toContain("look {} (by the model)");
  });
});

describe("the words of a report", () => {
  const INTERNAL = /tool-match|legacy:test|user ?value|predicate/i;
  const calledWith = (args) => check({ type: "toolCalledWith", toolName: "look", args: { args } });

  it.each([
    ["toolCalledWith", [prompt("look"), calledWith({ shelf: 2 })], {}],
    ["isNegativeTest", [prompt("look")], { isNegativeTest: true }],
    ["responseContains", [prompt("look"), answers("nothing")], {}],
  ])("are the suite's own for a failed %s", async (name, steps, more) => {
    const { report, summary } = await ran({ content: [] }, steps, {
      more,
      options: { standardChecks: true },
    });
    const page = await (await opened(report)).locator("body").textContent();
    for (const shown of [summary, page, renderStructuredRunMarkdown(report), report.cases[0].error]) {
      expect(shown).toContain(`${name}: `);
      expect(shown).not.toMatch(INTERNAL);
    }
  });

  it("say what each passed assertion asked for", async () => {
    const steps = [
      prompt('look {"shelf":2}; look'),
      calledWith({ shelf: 2 }),
      calledWith({}),
      answers("two jars"),
    ];
    const page = await opened((await ran({ content: [text("two jars")] }, steps)).report);
    expect(await page.locator(".scores code").allTextContents()).toEqual([
      'toolCalledWith toolName: look, args: {"shelf":2}',
      "toolCalledWith toolName: look, args: {}",
      'responseContains needle: "two jars"',
    ]);
  });
});

describe("a run that is cancelled while a read hangs", () => {
  it.each([
    ["at the defaults", {}],
    ["one at a time", { concurrency: 1 }],
  ])("shows the call with no answer: %s", async (_, options) => {
    const stop = new AbortController();
    const hang = () => {
      stop.abort();
      return new Promise(() => {});
    };
    const { run } = await bench([
      { name: "look", ...READ_ONLY, run: () => sleep(200, "Two jars.") },
      { name: "weigh", ...READ_ONLY, run: hang },
    ]);
    const cases = [
      testCase("c_first", [prompt("look"), called("look")]),
      testCase("c_hangs", [prompt('weigh {"jar":7}'), called("weigh")]),
    ];
    const { report } = await run(suite(cases), { ...options, signal: stop.signal });
    const [iteration] = report.metadata.cases[1].iterations;
    expect(iteration).toMatchObject({ status: "cancelled", toolCalls: [{ toolName: "weigh" }] });
    const summary = formatLocalEvalRunSummary(report);
    expect(summary).toContain("The call to weigh had no answer yet.");
    expect(summary).not.toContain("not run");
    const shown = await (await opened(report)).locator(".call", { hasText: "weigh" }).textContent();
    expect(shown).toMatch(/Model calls weigh.*\{"jar":7\}No answer./);
  });
});
