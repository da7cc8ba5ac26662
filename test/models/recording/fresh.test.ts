import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { calls, prompt, result, says, tape } from "./tape.js";

const json = JSON.stringify;
const from = (toolName, text, more = {}) => ({ ...result(text), toolName, ...more });
const READS = { tool: { annotations: { readOnlyHint: true } } };
const ago = (ms) => new Date(Date.now() - ms);
const once = (tool, text, answer = "Done", more = {}) => [
  prompt("Go"),
  calls(tool),
  from(tool, text, more),
  says(answer),
];
const [A, B] = [randomUUID(), randomUUID()];

describe("a value that the server made afresh is no miss, and the reply gets the live one", () => {
  test.each([
    ["create_issue", '{"key":"@"}', "ISSUE-9", "ISSUE-10"],
    ["create_issue", '{"data":{"issue":{"title":"Jam","id":"@"}}}', A, B],
    ["createIssue", '{"issueId":@}', "12", "340"],
    ["create_issue", '{"number":@}', "12", "13"],
    ["create_issue", '{"ids":["x1","@"]}', "5f3a9c1e77b0", "00ab12cd34ef"],
    ["create_customer", '{"id":"@"}', "cus_NffrFeUfNV2Hib", "cus_9s6XKzkNRiz8i3"],
    ["add_note", '{"id":"@"}', "01ARZ3NDEKTSV4RRFFQ69G5FAV", "01BX5ZZKBKACTAV9WEVGEMMVRZ"],
    ["add_note", '{"id":"@"}', "qwhzkfpx", "k2j8x0qa"],
    ["create", "@", A, B],
    ["create", "Created note @", "7", "8"],
    ["file_bug", "Created BUG-3 (@)", A, B],
    ["create_issue", "Filed as #@.", "41", "42"],
    ["search", '{"hits":2,"requestId":"@"}', A, B],
    ["search", '{"at":"@"}', ago(3000).toISOString(), ago(0).toISOString()],
    ["search", '{"at":@}', `${+ago(3000)}`, `${+ago(0)}`],
    ["search", '{"at":@}', `${Math.floor(+ago(3000) / 1000)}`, `${Math.floor(+ago(0) / 1000)}`],
    ["search", "Date: @", ago(3000).toUTCString(), ago(0).toUTCString()],
    ["search", "2 hits in @", "12ms", "7ms"],
  ])("%s: %s", async (tool, template, was, now) => {
    const { record, play } = tape();
    const flow = (value) => once(tool, template.replace("@", value), `Its id is ${value}.`);
    await record(flow(was));
    expect(await play(flow(now))).toMatchObject({ text: `Its id is ${now}.` });
  });

  test.each(['{"took":@}', '{"duration_ms":@}', "Elapsed: 0.0@ s"])(
    "the duration in %s",
    async (template) => {
      const { record, play } = tape();
      await record(once("search", template.replace("@", "12"), "12 hits"));
      expect((await play(once("search", template.replace("@", "9")))).text).toBe("12 hits");
    },
  );

  test.each(["", " ".repeat(20_000)])("create, then get by key and by number %#", async (pad) => {
    const { record, play } = tape();
    const flow = (n, id, at, shown = n) => [
      prompt("File it"),
      calls("create_issue"),
      from("create_issue", pad + json({ key: `ISSUE-${n}`, id, url: `https://t.test/issues/${n}`, at })),
      calls("get", { key: `ISSUE-${n}`, issue_number: n, path: `/a/${id}` }),
      from("get", pad + json({ key: `ISSUE-${shown}`, state: "open", at })),
      says(`Filed ISSUE-${n} at ${at}.`),
    ];
    const at = ago(0).toISOString();
    await record(flow(17, A, ago(2000).toISOString()));
    expect(await play(flow(18, B, at))).toMatchObject({
      args: [{}, { key: "ISSUE-18", issue_number: 18, path: `/a/${B}` }],
      text: `Filed ISSUE-18 at ${at}.`,
    });
    expect((await play(flow(18, B, at, 17))).miss).toContain("changed");
    expect((await play(flow(18, B, at, 19))).miss).toContain("changed");
  });

  test("an id that a toolCall step made, and the model then finds", async () => {
    const { record, play } = tape();
    const flow = (made, found = made) => [
      from("create_issue", json({ id: made }), { origin: "step" }),
      ...once("search", json([{ id: found }]), found),
    ];
    await record(flow(A));
    expect((await play(flow(B))).text).toBe(B);
    expect((await play(flow(B, randomUUID()))).miss).toContain("--volatile uuid");
  });
});

describe("a change of data is a miss", () => {
  test.each([
    ["a price", "create_order", '{"id":"ORD-1","price":@}', "12", "13", ""],
    ["a count", "create_issue", "Created @ issues", "2", "3", ""],
    ["a count that moves with the id", "add_jar", '{"id":@,"jars":@}', "4", "5", ""],
    ["a sum", "add", "@", "4", "5", ""],
    ["a name", "create_user", '{"name":"@"}', "ann42", "bob42", ""],
    ["a state", "create_job", '{"id":"@"}', "pending", "refused", ""],
    ["a song's length", "search", '{"duration_ms":@}', "215000", "216000", `'"duration_ms":([\\d.]+)'`],
    ["a service's latency", "search", '{"latency_ms":@}', "120", "900", `'"latency_ms":([\\d.]+)'`],
    [
      "a due date",
      "create_issue",
      '{"due":"@"}',
      "2031-03-01T09:00:00Z",
      "2031-03-01T09:00:01Z",
      "timestamp",
    ],
    [
      "a stored time that is now the clock's",
      "get",
      "@",
      "2021-03-01T09:00:00Z",
      ago(0).toISOString(),
      "timestamp",
    ],
    [
      "the clock's time that is now another",
      "get",
      "@",
      ago(0).toISOString(),
      "2021-03-01T09:00:00Z",
      "timestamp",
    ],
    ["the id that a search finds", "find_user", '{"id":"@"}', A, B, "uuid"],
    ["the number that a search finds", "list_new_issues", '{"id": @}', "12", "13", `'"id": (\\d+)'`],
    ["the issue that a write chose", "close_oldest", "Closed @", "ISSUE-3", "ISSUE-4", "'ISSUE-\\d+'"],
    ["a new record's owner", "create_issue", '{"id":1,"assignee":{"id":@}}', "7", "8", `'"id":(\\d+)'`],
    ["its watchers", "create_issue", '{"watchers":[{"id":"@"}]}', A, B, "uuid"],
    ["its parent", "create_issue", '{"id":1,"project_id":"@"}', "prj_8a1b", "prj_77c0", "'prj_[\\w-]+'"],
    ["its assignee, in prose", "create_issue", "Created ISSUE-1, assigned to @", "U-4", "U-5", "'U-\\d+'"],
    ["the same in an indented list", "create_issue", "id: 1\nassignee:\n  id: @", "7", "8", "'id: (\\d+)'"],
    [
      "an owner with the record's digits",
      "create_issue",
      '{"id":@,"owner":{"id":@}}',
      "1",
      "2",
      `'"id":(\\d+)'`,
    ],
    ["an id that has no digit", "lend_title", '{"id":"@"}', "LN-CLTEFS", "LN-RCTZ5L", "'LN-[\\w-]+'"],
    ["a word that is no id", "lend_title", '{"state":"@"}', "on-loan", "on-hold", ""],
    ["another kind of key", "create_issue", '{"key":"@"}', "ISSUE-1", "SPAM-1", ""],
    ["the id of a request that is a record", "get_pull_request", '{"request_id":"@"}', A, B, "uuid"],
  ])("%s", async (name, tool, template, was, now, pattern) => {
    const { record, play } = tape();
    const flow = (value) => once(tool, template.replaceAll("@", value));
    await record(flow(was));
    const { miss } = await play(flow(now));
    expect(miss).toContain("changed");
    expect(/--volatile (.*?)\. If the change/.exec(miss)?.[1] ?? "", name).toBe(pattern);
    if (pattern)
      expect((await play(flow(now), { volatile: [pattern.replaceAll("'", "")] })).text).toBe("Done");
  });

  test("a tool that only reads makes nothing, whatever its name", async () => {
    const { record, play } = tape();
    await record(once("new_arrival", json({ id: A }), "Done", READS));
    expect((await play(once("new_arrival", json({ id: B }), "Done", READS))).miss).toContain("changed");
  });

  test("an id that the prompt gave", async () => {
    const { record, play } = tape();
    const flow = (key) => once("add_issue", json({ key })).with(0, prompt("Add ISSUE-3"));
    await record(flow("ISSUE-3"));
    expect((await play(flow("ISSUE-4"))).miss).toContain("changed");
  });

  test("two records that now get one id", async () => {
    const { record, play } = tape();
    const flow = (a, b) => once("create_notes", json([{ id: a }, { id: b }]));
    await record(flow(A, B));
    expect((await play(flow(B, A))).text).toBe("Done");
    expect((await play(flow(B, B))).miss).toContain(`now repeats ${B}`);
  });

  test("any one field beside fresh ones", async () => {
    const { record, play } = tape();
    const count = fc.nat(20);
    const data = fc.record({
      total: count,
      price: count.map((n) => n + 0.5),
      owner_id: count,
      assignee: count.map((n) => ({ id: n })),
      parent: count.map((n) => `ISSUE-${n}`),
      due: count.map((n) => new Date(Date.now() + (n + 1) * 3_600_000).toISOString().slice(0, 13)),
    });
    const property = fc.asyncProperty(data, data, fc.nat(5), count, count, async (was, other, at, a, b) => {
      const key = Object.keys(was)[at];
      fc.pre(json(was[key]) !== json(other[key]));
      const flow = (id, fields) =>
        once("create_issue", json({ id, uuid: randomUUID(), at: ago(0), ...fields }));
      await record(flow(a, was));
      expect((await play(flow(b, { ...was, [key]: other[key] }))).miss).toContain("changed");
    });
    await fc.assert(property, { seed: 2, numRuns: 300 });
  }, 60_000);
});

describe("a short id in a reply", () => {
  const flow = (id, args, answer = "Done", asked = "Go") => [
    prompt(asked),
    calls("create_issue"),
    from("create_issue", json({ id })),
    calls("get", args),
    result("ok"),
    says(answer),
  ];

  test("is replaced where it is that id, and kept where the conversation shows it to be another value", async () => {
    const { record, play } = tape();
    const said = (id) => [{ issueId: id, userId: 1 }, `1. Issue ${id} goes to user 1.`, "Give it to user 1"];
    await record(flow(1, ...said(1)));
    expect(await play(flow(5, ...said(5)))).toMatchObject({ args: [{}, said(5)[0]], text: said(5)[1] });
  });

  test.each([
    [{ blocks: [7] }, "Done", 'The argument "blocks" of the call to "get" holds 7'],
    [{}, "It is **7**.", "The recorded reply holds 7"],
  ])("is a miss where it may be either: %j %s", async (args, answer, message) => {
    const { record, play } = tape();
    await record(flow(7, args, answer));
    expect((await play(flow(7, args))).text).toBe(answer);
    const { miss } = await play(flow(8, args));
    expect(miss).toContain(`${message}, which may or may not be the id that is now 8`);
    expect(miss).toContain(`--volatile '"id":(\\d+)'`);
  });
});

describe("recording again", () => {
  const flow = (state = "open", answer = "Filed", pad = "") => {
    const id = randomUUID();
    const usage = { input: 100 + randomBytes(1)[0], output: 5 };
    const text = pad + json({ id, state, at: ago(randomBytes(1)[0]) });
    return once("create_issue", text).with(3, says(`${answer} ${id}`, { usage }));
  };

  test.each(["", " ".repeat(20_000)])("changes no byte when only fresh values differ %#", async (pad) => {
    const { record, stored, paths } = tape();
    await record(flow("open", "Filed", pad));
    for (const path of paths()) writeFileSync(path, readFileSync(path, "utf8").replaceAll("\n", "\r\n"));
    const before = stored();
    await (await record(flow("open", "Filed", pad))).prune();
    expect(stored()).toBe(before);
  });

  test.each([
    ["a result", flow("closed"), {}, "closed"],
    ["a reply", flow("open", "Made"), {}, "Made"],
    ["the system prompt", flow(), { setup: { system: "Be kind." } }, "Be kind."],
    ["the patterns", flow(), { volatile: ["jar\\d"] }, "jar\\\\d"],
    ["the secrets", flow(), { secrets: ["open"] }, "[REDACTED:1]"],
    ["the length", [...flow(), prompt("More"), says("No")], {}, "More"],
  ])("stores a change of %s", async (_, changed, given, expected) => {
    const { record, stored } = tape();
    await record(flow());
    await record(changed, given);
    expect(stored()).toContain(expected);
  });

  test("stores a conversation that ends sooner", async () => {
    const { record, stored } = tape();
    await record([...flow(), prompt("More"), says("No")]);
    await record(flow());
    expect(stored()).not.toContain("More");
  });

  test("stores no fresh value that is a secret", async () => {
    const { record, stored } = tape();
    await record(once("create_key", json({ key: "k_8f2a91c7d3" })), { secrets: ["k_8f2a91c7d3"] });
    expect(stored()).not.toContain("8f2a91c7d3");
  });
});
