import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runPagePath } from "../../src/cloud/wire/common.js";
import { findBrowser } from "../../src/config/browser.js";
import { command } from "../support/command.js";
import { MARKUP, type Pantry, pantryHub, SOURCE } from "./dashboard-support.js";
import { launch, SOON } from "./worker-support.js";

let fixture: Pantry;
let browser: Browser;
let page: Page;
/** Console messages, which include what the policy blocked, and requests to anywhere but the hub. */
const complaints: string[] = [];

const cloud = (...args: string[]) =>
  command(["cloud", "eval", ...args, "--format", "human"], { env: fixture.hub.env });
const open = (run) => page.goto(fixture.hub.url + runPagePath(run));
const shows = (selector: string, text: RegExp) =>
  expect.poll(() => page.locator(selector).innerText(), SOON).toMatch(text);

/** Reaches a control with the Tab key alone. */
async function tabTo(text: string) {
  const focused = () =>
    page.evaluate(() => (document.activeElement === document.body ? "" : document.activeElement.textContent));
  for (let presses = 0; (await focused()) !== text; presses++) {
    expect(presses).toBeLessThan(30);
    await page.keyboard.press("Tab");
  }
}

beforeAll(async () => {
  [fixture, browser] = await Promise.all([
    pantryHub(),
    chromium.launch({ executablePath: findBrowser(process.env), args: ["--disable-gpu", "--disable-quic"] }),
  ]);
  page = await browser.newPage({ viewport: { width: 390, height: 600 } });
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on(
    "request",
    (request) => request.url().startsWith(fixture.hub.url) || complaints.push(request.url()),
  );
}, 60_000);
afterAll(() => browser.close().then(fixture.close));

async function expectSoundPage() {
  expect(await page.locator("em, [style]").count()).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  // A table that scrolls sideways hides its buttons, and shows $0.003 as $0.00.
  const overhangs = await page.$$eval("table", (all) =>
    all.map((each) => each.getBoundingClientRect().right - 390),
  );
  expect(overhangs.filter((pixels) => pixels > 0)).toEqual([]);
  expect(complaints).toEqual([]);
}

test("a View: link leads through the sign-in to the run, and one click to the failing call", async () => {
  const { user, password } = await fixture.hub.addUser("admin");
  const { stdout } = await cloud("status", "--run", fixture.red.id);
  await page.goto(/View: +(\S+)/.exec(stdout)[1]);
  await page.getByLabel("Email").fill(user.email);
  await page.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
  await shows("h1", /Failed.*Pantry/s);
  expect(await page.title()).toContain(MARKUP);
  await expectSoundPage();

  await tabTo("Opens a jar");
  await page.keyboard.press("Enter");
  await shows(".blamed:target", /open.*\{"jar":7\}.*Tool error.*The lid is stuck.*<em id=x>/s);
  await expect.poll(async () => (await page.locator(".blamed").boundingBox()).y).toBeLessThan(500);
  await page.getByRole("list", { name: "Timeline" }).getByRole("link", { name: "find" }).click();
  await shows(":target", /Model calls find/);
  await expectSoundPage();
});

test("two runs are compared, down to their transcripts", async () => {
  await open(fixture.red);
  await page.getByRole("button", { name: "Compare" }).click();
  await shows("main", /Run 2 against run 1.*1 regressed, 1 still passing.*No tool changed.*Estimated cost/s);
  await expectSoundPage();
  await page.getByRole("link", { name: "Opens a jar" }).click();
  await shows(
    "main",
    /Baseline.*Iteration 1: passed.*Opened\..*This run.*Iteration 1: failed.*The lid is stuck/s,
  );
  await page.locator(".tabs").last().getByRole("link", { name: "2" }).click();
  await shows("main", /Iteration 1: passed.*Iteration 2: failed/s);
  await expectSoundPage();
});

test("the lists fit a phone", async () => {
  await open(fixture.red);
  await page.locator(".crumbs a").last().click();
  await shows("main", /Pass rate.*Branches.*Runs/s);
  const isCut = await page.$$eval(".list .branch", (cells) =>
    cells.map((cell) => {
      cell.append("dependabot/npm_and_yarn/packages/server/modelcontextprotocol_sdk_1.26.0");
      return cell.scrollWidth > cell.clientWidth;
    }),
  );
  expect(new Set(isCut)).toEqual(new Set([false]));
  await expectSoundPage();
  for (const name of ["Servers", "Suites"]) {
    await page.getByRole("link", { name, exact: true }).first().click();
    await shows("h1", new RegExp(name));
    await expectSoundPage();
  }
  expect(await page.locator(".suite-row").first().innerText()).toMatch(/\d+%/);
});

test("a gate is waived and the waiver revoked, as the command then finds", async () => {
  const gate = async () => (await cloud("gate", "--run", fixture.red.id)).code;
  await open(fixture.red);
  await tabTo("Waive the gate");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Tab");
  await page.keyboard.insertText(`Ships Monday ${MARKUP}`);
  await page.keyboard.press("Enter");
  await shows(
    "header.verdict",
    /Failed.*not a pass.*granted by admin-\w+@example.com until .*Ships Monday.*<em id=x>/s,
  );
  await expectSoundPage();
  expect(await gate()).toBe(0);

  await page.getByRole("link", { name: "Waivers" }).click();
  await shows("h1", /Waivers/);
  await expectSoundPage();
  await page.getByText("Revoke", { exact: true }).click();
  await page.getByRole("button", { name: "Revoke the waiver" }).click();
  await shows("main", /was revoked/);
  expect(await gate()).toBe(1);
});

/** Opens a run whose `open` calls go unanswered until the result is called. */
async function openHeldRun() {
  let release = () => {};
  fixture.state.held = new Promise((resolve) => {
    release = resolve;
  });
  const path = await launch(fixture.hub.api, SOURCE);
  await open(await fixture.hub.api.get(path));
  await shows("#progress", /2 of 4 iterations done/);
  return { path, release };
}

test("a live run updates in place, keeping the focus and what is open", async () => {
  const { release } = await openHeldRun();
  await page.getByText("Cancel", { exact: true }).click();
  const link = page.getByRole("link", { name: "Greets" });
  await link.focus();
  // The second request starts only when the first answer has been applied.
  for (let round = 0; round < 2; round++) await page.waitForRequest(() => true);
  expect(await page.getByRole("button", { name: "Cancel the run" }).isVisible()).toBe(true);
  release();
  await shows("main", /Failed.*Opens a jar.*Greets.*Decision summary/s);
  expect(await link.evaluate((element) => element === document.activeElement)).toBe(true);
  expect(await page.locator("[data-live]").count()).toBe(0);
  await expectSoundPage();
});

test("a run is cancelled from its page, and does not read as failed", async () => {
  const { path, release } = await openHeldRun();
  await page.getByText("Cancel", { exact: true }).click();
  await page.getByRole("button", { name: "Cancel the run" }).click();
  await shows("header.verdict", /Cancelled.*This is not a failure/s).finally(release);
  expect(await fixture.hub.api.get(path)).toMatchObject({ status: "cancelled", result: null });
});
