import { fileURLToPath } from "node:url";
import type { Client } from "@modelcontextprotocol/client";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { connect, LONG, page, SHORT, TOOL, useBrowser } from "./harness.js";

const { open, show } = useBrowser();
const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
let widgets: Client;
beforeAll(async () => {
  widgets = await connect(path("widget-server.mjs"));
});
afterAll(() => widgets?.close());

function against(client) {
  const opened = open({
    readResource: async (_server, uri) => (await client.readResource({ uri })).contents,
    listResources: (_server, params) => client.listResources(params),
    callTool: (name, args) => client.callTool({ name, arguments: args }),
  });
  async function render(name, args = {}, timeoutMs = LONG) {
    const tool = { server: "s", ...(await client.listTools()).tools.find((each) => each.name === name) };
    const result = await client.callTool({ name, arguments: args });
    return { result, ...(await opened.session.render({ tool, arguments: args, result, timeoutMs })) };
  }
  const sees = async (toolName, text, ms = LONG) =>
    (await opened.session.check({ toolName, kind: "textVisible", text }, ms)).found;
  const click = (toolName, name, ms = LONG) =>
    opened.session.act(toolName, { kind: "click", target: { role: { role: "button", name } } }, ms);
  return { ...opened, render, sees, click };
}

test("clicks and reads the widget of the published example server", async () => {
  const entry = path("../../node_modules/@modelcontextprotocol/server-basic-vanillajs/dist/index.js");
  const client = await connect(entry, "--stdio");
  onTestFinished(() => client.close());
  const times = [];
  const { render, sees, click, calls, session } = against({
    listTools: () => client.listTools(),
    listResources: (params) => client.listResources(params),
    readResource: (params) => client.readResource(params),
    async callTool(params) {
      const result = await client.callTool(params);
      times.push(result.structuredContent.time);
      return result;
    },
  });
  const { found } = await render("get-time");
  expect(found).toMatchObject({ toolName: "get-time", status: "rendered" });
  expect((await sees("get-time", times[0])).ok).toBe(true);
  await click("get-time", "Get Server Time");
  expect(calls).toEqual([{ server: "s", name: "get-time", args: {} }]);
  expect((await sees("get-time", times[1])).ok).toBe(true);
  expect((await sees("get-time", times[0], SHORT)).ok).toBe(false);
  for (const name of ["Send Message", "Send Log", "Open Link"]) await click("get-time", name);
  expect(found.consoleErrors).toEqual([]);
  expect(Buffer.from(await session.screenshot(), "base64").toString("latin1", 1, 4)).toBe("PNG");
});

test("a render replaces the widget, and a bad resource fails it", async () => {
  const { render, sees, click, session } = against(widgets);
  expect((await sees("show_counter", "Count")).detail).toContain("No widget is on screen");
  expect(await session.screenshot()).toBeUndefined();
  const counter = await render("show_counter", { start: 4 });
  await click("show_counter", "Add one");
  expect((await sees("show_counter", "Count: 5")).ok).toBe(true);

  expect((await render("show_noisy")).found.consoleErrors).toEqual(["the chart has no data"]);
  expect(counter.found.consoleErrors).toEqual([]);
  expect((await sees("show_counter", "Count")).ok).toBe(false);

  for (const [name, error] of [
    ["show_missing", "Could not read ui://widgets/show_missing.html"],
    ["show_plain", "has the MIME type text/html;"],
  ]) {
    expect((await render(name)).found).toMatchObject({
      status: "failed",
      error: expect.stringContaining(error),
    });
  }
  expect((await sees("show_plain", "Plain")).detail).toContain("did not render");
});

test("a widget that never initializes fails, and can be seen", async () => {
  const { render, session } = against(widgets);
  const { found } = await render("show_broken", {}, 1000);
  expect(found).toMatchObject({ status: "failed", consoleErrors: ["Uncaught Error: no such chart"] });
  expect(found.error).toContain("did not initialize within 1000 ms");
  expect(await session.screenshot()).toBeTruthy();
});

test("an endless loop costs only its own session", async () => {
  // On a busy machine a short limit can end before the loop begins.
  const untilBroken = async (step, ms) => {
    const outcome = await step(ms);
    return outcome.broken || ms > LONG / 4 ? outcome : untilBroken(step, ms * 4);
  };
  const clicked = against(widgets);
  await clicked.render("show_counter");
  const outcomes = await Promise.all([
    untilBroken((ms) => against(widgets).render("show_looping", {}, ms), 1000),
    untilBroken((ms) => clicked.click("show_counter", "Freeze", ms), 1500),
  ]);
  for (const { broken } of outcomes) expect(broken).toContain("froze its page");
  const hidden = { toolName: "show_counter", kind: "elementHidden", target: { css: "table" } };
  expect((await clicked.session.check(hidden, LONG)).broken).toContain("froze its page");
  expect(await clicked.session.screenshot()).toBeUndefined();
  expect((await against(widgets).render("show_counter")).found.status).toBe("rendered");
});

test("a server that is gone or silent leaves the render not measured", async () => {
  const client = await connect(path("widget-server.mjs"));
  await client.close();
  const request = { tool: TOOL, arguments: {}, result: { content: [] }, timeoutMs: SHORT };
  const gone = open({ readResource: (_server, uri) => client.readResource({ uri }) });
  expect((await gone.session.render(request)).broken).toContain("Could not read ui://w");
  const silent = open({ readResource: () => new Promise(() => {}) });
  expect((await silent.session.render(request)).broken).toContain("did not answer in time");
});

test("an abort ends a step", async () => {
  const { act, controller } = await show(page(""));
  const waiting = act({ kind: "wait", ms: 30_000 });
  controller.abort();
  expect(await waiting).toEqual({ broken: "The iteration was stopped." });
});
