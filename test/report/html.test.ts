import { expect, test } from "vitest";
import { assembleRunSet } from "../../src/report/assemble.js";
import { renderStructuredRunHtml as html } from "../../src/report/html.js";
import { launchChromium } from "../support/chromium.js";
import { FILE_NOT_RUN, fail, outage, pass, report, reportHolding, row } from "./fixtures.js";

test("holds transcripts and screenshots unless told not to", () => {
  const run = report([row("a", [fail("no", { screenshot: "UE5H" })])]);
  expect(html(run)).toMatch(/RESULT-TEXT.*data:image\/png;base64,UE5H/s);
  const bare = html(run, { transcripts: false });
  expect(bare).not.toMatch(/RESULT-TEXT|UE5H|Show in the transcript/);
  expect(bare).toContain("search_notes {");
});

test("states the verdict, why it was withheld, and where the run came from", () => {
  const models = ["x/one", "y/two"].map((model) => row("a", [outage()], { executionVariant: { model } }));
  const page = html(assembleRunSet([report(models, {}, { inference: "replayed" })], [FILE_NOT_RUN], 1));
  for (const part of [
    "<title>No verdict",
    "could be graded",
    "Replayed:",
    FILE_NOT_RUN.message,
    '<th scope="col">y/two',
    "a".repeat(64),
    "e".repeat(64),
    "from .mcp.json",
    "nothing was uploaded",
  ]) {
    expect(page).toContain(part);
  }
});

test("a large run leaves out repeated passes, says so, and keeps its failures", () => {
  const rows = Array.from({ length: 500 }, (_, index) =>
    row(
      `c${index}`,
      Array.from({ length: 10 }, () => (index < 20 ? fail() : pass())),
    ),
  );
  const page = html(report(rows));
  expect(page.length).toBeLessThan(3_000_000);
  expect(page.match(/Failed here/g)).toHaveLength(200);
  expect(page.match(/Left out to keep this page small/g)).toHaveLength(480);
  expect(html(report(rows.slice(0, 50)))).not.toContain("Left out to keep");
});

test("in Chromium, the page leads to the failing call and hostile text stays text", async () => {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ viewport: { width: 390, height: 500 } });
    const complaints = [];
    page.on("console", (message) => complaints.push(message.text()));
    await page.setContent(html(report([row("good", [pass()]), row("bad", [pass(), fail()])])));
    expect(await page.locator("h1").innerText()).toContain("Failed");
    await page.getByRole("link", { name: "Show in the transcript" }).click();
    const call = page.locator(".blamed:target");
    expect(await call.innerText()).toMatch(/search_notes.*\{"id":7\}.*3 matches/s);
    expect(await page.getByText("title of good").isVisible()).toBe(true);
    await page.getByLabel("Only what did not pass").check();
    expect(await page.getByText("title of good").isVisible()).toBe(false);
    expect(await call.isVisible()).toBe(true);
    expect(complaints).toEqual([]);

    const hostile = `"'></title></pre><script>document.title="run"</script><em id=x>\n::error ${"w".repeat(200)}`;
    const source = html(reportHolding(hostile));
    expect(source).not.toMatch(/^\s*::/m);
    const second = await browser.newPage({ viewport: { width: 390, height: 500 } });
    await second.setContent(source);
    expect(await second.locator("script, em, [style]").count()).toBe(0);
    expect(await second.locator(".blamed pre").last().textContent()).toBe(hostile);
    expect(await second.evaluate("document.documentElement.scrollWidth")).toBe(390);
    await expect(second.addScriptTag({ content: "1" })).rejects.toThrow(/Content Security Policy/);
  } finally {
    await browser.close();
  }
});

test("with several models, a rerun command names the one that failed", () => {
  const rows = [
    row("a", [pass()], { executionVariant: { model: "x/one" } }),
    row("a", [fail("no")], { executionVariant: { model: "y/two" } }),
  ];
  expect(html(report(rows))).toContain("--case a --model y/two");
});
