import { expect, test } from "vitest";
import { withoutCopies } from "../../src/authoring/improve/copied-values.js";
import type { RowTries, SearchLab, SearchRow } from "../../src/authoring/improve/lab.js";
import { readProposal } from "../../src/authoring/improve/proposal.js";
import { WordingSearch } from "../../src/authoring/improve/search.js";
import { splitRows } from "../../src/authoring/improve/split.js";

/** SEARCH_RUNS=2000 prints the figures of docs/improve.md. */
const RUNS = Number(process.env.SEARCH_RUNS ?? 100);
const FIND = {
  name: "find",
  description: "Finds things.",
  arguments: [{ name: "shelf", description: "", schema: '{"enum":["Attic"]}' }],
};

const rowOf = (prompt: string, more: Partial<SearchRow> = {}): SearchRow => ({
  ...{ caseId: "table", place: prompt, prompts: [prompt], values: [] },
  ...{ expectedTools: ["find"], tries: 1, passThreshold: 0.8 },
  ...more,
});
const table = (count: number, more: Partial<SearchRow> = {}) =>
  Array.from({ length: count }, (_, at) =>
    rowOf(`${more.caseId ?? "table"} ${more.expectedTools} ${at}`, more),
  );
const plainCases = (count: number) =>
  Array.from({ length: count }, (_, at) => rowOf(`chat ${at}`, { caseId: `c${at}`, place: undefined }));

function randomFrom(seed: number) {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((again ^ (again >>> 15)) >>> 0) / 2 ** 32;
  };
}

interface Moment {
  /** The row's own chance to pass, from 0 to 1, which differs from row to row. */
  ease: number;
  /** Absent for the server as it is. */
  wording?: string;
  stage: string;
  /** How many runs came before. */
  run: number;
}
/** The chance that a try passes, or what else becomes of it. */
type Chance = (row: SearchRow, moment: Moment) => number | "lost" | "writes";

async function search(rows: SearchRow[], chanceOf: Chance, seed = 1, more: Partial<SearchLab> = {}) {
  const random = randomFrom(seed * 7919);
  const eases = new Map(rows.map((row) => [row, random()]));
  const [prompts, runs] = [[], []];
  const lab: SearchLab = {
    tools: [FIND],
    budgetNeeded: () => undefined,
    propose: async (prompt) => ({ text: `Wording ${"x".repeat(prompts.push(prompt))}.`, isCut: false }),
    async measure(some, stage, variant, tries) {
      const moment = { stage, wording: variant?.tools.find.description, run: runs.push({ some, stage }) };
      const results = some.map((row): [SearchRow, RowTries] => {
        const chance = chanceOf(row, { ...moment, ease: eases.get(row) });
        const count = tries ?? row.tries;
        if (chance === "lost") return [row, { passed: 0, failed: 0, lost: count }];
        const passed = Array.from({ length: count }, random).filter((each) => each < Number(chance)).length;
        const failure = passed < count ? { toolCalls: [], scores: [] } : undefined;
        return [
          row,
          { passed, failed: count - passed, lost: 0, failure, triedForbiddenWrite: chance === "writes" },
        ];
      });
      return new Map(results);
    },
    ...more,
  };
  const split = splitRows(rows, seed);
  const searcher = new WordingSearch(lab, split, { candidates: 3, seed });
  return { ...(await searcher.run()), ...searcher.findings, split, prompts, runs };
}

const mends: Chance = (_row, { wording }) => (wording ? 1 : 0);
const gains =
  (share: number): Chance =>
  ({ caseId }, { ease, wording }) =>
    caseId === "table" ? ease + (wording ? share * (1 - ease) : 0) : 0.9;
const same: Chance = (_row, { ease }) => ease;
const drifts: Chance = (_row, { ease, run }) => ease * Math.min(1, 2 ** (run - 7) + 0.2);
const breaksOne: Chance = (row, moment) =>
  row.caseId === "c0" && moment.wording ? 0.1 : gains(0.8)(row, moment);

test.each([
  ["no wording matters, 40 rows", table(40), same, 0, 0.05],
  ["no wording matters, 200 rows", table(200), same, 0, 0.05],
  ["no wording matters, 40 rows of 5 tries", table(40, { tries: 5 }), same, 0, 0.05],
  ["no wording matters, and the model gets better with time", table(100), drifts, 0, 0.05],
  ["50% to 90%, 40 rows", table(40), gains(0.8), 0.5, 1],
  ["50% to 90%, 100 rows", table(100), gains(0.8), 0.95, 1],
  ["50% to 70%, 100 rows", table(100), gains(0.4), 0.3, 1],
  ["50% to 70%, 100 rows of 3 tries", table(100, { tries: 3 }), gains(0.4), 0.7, 1],
  ["50% to 90%, 100 rows and 20 cases at 90%", [...table(100), ...plainCases(20)], gains(0.8), 0.9, 1],
  ["the same, and one case falls to 10%", [...table(100), ...plainCases(20)], breaksOne, 0, 0.1],
])(
  "how often a change is recommended: %s",
  { timeout: 600_000 },
  async (name, rows, chanceOf, least, most) => {
    let recommended = 0;
    for (let seed = 1; seed <= RUNS; seed++)
      if ((await search(rows, chanceOf, seed)).outcome === "improved") recommended++;
    if (process.env.SEARCH_RUNS) console.log(`${name}: ${(100 * recommended) / RUNS}%`);
    expect(recommended / RUNS).toBeGreaterThanOrEqual(least);
    expect(recommended / RUNS).toBeLessThanOrEqual(most);
  },
);

test("held-out rows are not shown to the proposer, and run only once a candidate is chosen", async () => {
  const { split, prompts, runs, outcome } = await search(table(40), gains(1));
  const heldOut = split.heldOut.flat();
  const isShown = (row: SearchRow) => prompts.join().includes(`"${row.prompts[0]}"`);
  expect([outcome, split.training.flat().some(isShown), heldOut.some(isShown)]).toEqual([
    "improved",
    true,
    false,
  ]);
  const uses = runs.flatMap(({ some, stage }) =>
    some.filter((row) => heldOut.includes(row)).map(() => stage),
  );
  expect(uses).toEqual(Array(40).fill("confirmation"));
});

test("a tool that failed once, by chance, is not reworded", async () => {
  const tools = [FIND, { ...FIND, name: "put" }];
  const rows = [...table(40), ...table(8, { expectedTools: ["put"] })];
  const chanceOf: Chance = (row, moment) =>
    row.expectedTools[0] === "put" ? Number(moment.run !== 1) : mends(row, moment);
  const { variant } = await search(rows, chanceOf, 1, { tools });
  expect(Object.keys(variant.tools)).toEqual(["find"]);
});

test("a long description is added to, and the proposer sees the tool's arguments", async () => {
  const description = `Finds things. ${"It never looks in locked rooms. ".repeat(10)}`.trim();
  const { variant, prompts } = await search(table(40), mends, 1, { tools: [{ ...FIND, description }] });
  expect(variant.tools.find.description).toBe(`Wording x.\n${description}`);
  expect(prompts[0]).toContain('Its argument "shelf"');
});

test("the split halves each case and tool, ignores the rows' order, and keeps equal prompts together", () => {
  const twins = [rowOf("Same  words", { caseId: "a" }), rowOf("same words", { caseId: "b" })];
  const rows = [
    ...table(10),
    ...table(6, { expectedTools: ["put"] }),
    ...table(8, { caseId: "other" }),
    ...plainCases(4),
  ];
  const heldOut = (some: SearchRow[], seed: number) => splitRows(some, seed).heldOut.flat();
  for (const seed of [1, 2, 3]) {
    const kinds = heldOut(rows, seed).map(({ prompts }) => prompts[0].replace(/ \d+$/, ""));
    const counts = [...new Set(kinds)].map((kind) => kinds.filter((each) => each === kind).length);
    expect(counts.sort()).toEqual([2, 3, 4, 5]);
    expect(heldOut([...rows, ...twins], seed).filter((row) => twins.includes(row)).length % 2).toBe(0);
  }
  expect(heldOut(rows.toReversed(), 1)).toEqual(heldOut(rows, 1));
  expect(heldOut(rows, 2)).not.toEqual(heldOut(rows, 1));
});

const inTraining =
  (chanceOf: Chance, later: Chance): Chance =>
  (row, moment) =>
    (moment.stage === "confirmation" ? later : chanceOf)(row, moment);
const lostUnderChange: Chance = (_row, { wording, ease }) => (wording && ease < 0.4 ? "lost" : 0);

test.each<[string, Chance, string]>([
  ["all passes", () => 1, "noneFound nothingFails"],
  ["all that is measured passes", (_row, { ease }) => (ease < 0.3 ? "lost" : 1), "notMeasured lost"],
  ["nothing helps", () => 0, "noneFound noneBetter"],
  ["what might have passed under a candidate is lost", lostUnderChange, "notMeasured lost"],
  ["the gain is only in training", inTraining(mends, () => 0), "noneFound notConfirmed"],
  ["the confirmation is partly lost", inTraining(mends, lostUnderChange), "notMeasured lost"],
  [
    "a few rows gain",
    (_row, { wording, ease }) => Number(!!wording && ease < 0.15),
    "notMeasured tooFewRows",
  ],
])("the outcome when %s", async (_name, chanceOf, expected) => {
  const { outcome, reason } = await search(table(40), chanceOf);
  expect(`${outcome} ${reason}`).toBe(expected);
});

test("too few rows cost nothing, too few failures cost one run, and the rows that it names suffice", async () => {
  expect(await search(table(10), mends)).toMatchObject({ reason: "tooFewRows", runs: [] });
  expect((await search(table(11), mends)).outcome).toBe("improved");
  const [[failing]] = splitRows(table(30), 1).training;
  const rare = await search(table(30), (row) => Number(row.place !== failing.place));
  expect([rare.reason, rare.runs.length]).toEqual(["tooFewRows", 1]);
  const mendsRare: Chance = (_row, { wording, ease }) => Number(!!wording || ease > 1 / 15);
  expect((await search(table(rare.rowsNeeded), mendsRare)).outcome).toBe("improved");
});

test.each<[string, SearchRow[], (row: SearchRow) => ReturnType<Chance>, string]>([
  ["every case without rows", plainCases(2), () => 0, "breaksCase"],
  ["another table", table(10, { caseId: "b" }), ({ place }) => Number(/[0-5]$/.test(place)), "breaksCase"],
  ["all rows of one tool", table(4, { expectedTools: ["put"] }), () => 0, "breaksCase"],
  [
    "one row, within the threshold",
    table(10, { caseId: "b" }),
    ({ place }) => Number(!place.endsWith("0")),
    undefined,
  ],
  [
    "one row, by a forbidden write",
    table(10, { caseId: "b" }),
    ({ place }) => (place.endsWith("0") ? "writes" : 1),
    "breaksCase",
  ],
  ["a case that cannot be measured under it", plainCases(1), () => "lost", "lost"],
])("a gain that costs %s", async (_name, others, underChange, reason) => {
  const chanceOf: Chance = (row, moment) =>
    others.includes(row) ? (moment.wording ? underChange(row) : 1) : mends(row, moment);
  expect((await search([...table(60), ...others], chanceOf)).reason).toBe(reason);
});

test("a candidate that breaks a case in training gives way to the next", async () => {
  const rows = [...table(60), ...plainCases(2)];
  const [fragile] = splitRows(rows, 1).training.find(([row]) => !row.place);
  const result = await search(rows, (row, { wording, ease }) => {
    const isFirst = wording === "Wording x.";
    return Number(row.place ? isFirst || (!!wording && ease < 0.7) : !(row === fragile && isFirst));
  });
  expect(result).toMatchObject({ outcome: "improved", chosen: 1 });
  expect(result.candidates[0].breaks).toMatchObject([{ caseId: fragile.caseId, changed: { passed: 0 } }]);
});

test.each([
  [{ text: "Use it for table undefined 3.", isCut: false }, "noProposal"],
  [{ text: "Finds things.", isCut: false }, "noProposal"],
  [{ text: "<think>Let me see. The tool", isCut: true }, "lost"],
])("a proposer that says %j gives no candidate", async (reply, reason) => {
  const result = await search(table(40), mends, 1, { propose: async () => reply });
  expect(result).toMatchObject({ reason, candidates: [] });
});

test.each([
  ["Finds a jar.", ["Finds a jar."]],
  ['"Finds a jar."\n\nI hope that this helps!', ["Finds a jar."]],
  ["Sure! Here it is:\n\n**New description:** Finds a jar.\nUse it first.", ["Finds a jar. Use it first."]],
  ['Tool: "find"\nDescription:\n```text\nFinds a jar.\n```', ["Finds a jar."]],
  ["<think>Hm.\n\nHm.</think>\nfind: Finds a jar.", ["Finds a jar."]],
  [
    "Finds a jar.\n- `shelf`: Where to look.\n- lid: No such argument.",
    ["Finds a jar.", "shelf Where to look."],
  ],
  ['Argument "shelf": Where to look.', ["shelf Where to look."]],
  [`Finds\u001b a jar. ${"And on ".repeat(300)}`, ["Finds  a jar."]],
  ["", []],
])("reads the reply %#", (reply, expected) => {
  const read = readProposal(reply, FIND).map(({ argument, after }) =>
    [argument ?? [], after].flat().join(" "),
  );
  expect(read).toEqual(expected);
});

test.each([
  ["an id", "Use it for jar B-52.", false],
  ["a name", "Use it for lisbon.", false],
  ["an expected argument", "Use it for quince, e.g. in jars.", false],
  ["what was in quotes", "Use it for old stock.", false],
  ["an address", "Ask ana@example.com.", false],
  ["five words in a row", "Use it if they ask Where did we put the jam.", false],
  ["a quotation without spaces", "用于果酱在哪里。", false],
  ["the prompts' ordinary words", "Says where a jar was put.", true],
  ["a value of the server's own", "Looks in the Attic.", true],
  ["a cell that is in no prompt", "Use it for pears.", true],
])("a sentence with %s", (_name, sentence, isKept) => {
  const rows = [
    rowOf("Where did we put the quince from Lisbon, jar B-52?", { values: ["quince", "pears"] }),
    rowOf("Tell ana@example.com what's in the Attic under 'old stock'."),
    rowOf("请问果酱在哪里"),
  ];
  expect(withoutCopies(rows, [FIND])(`Finds a jar. ${sentence}`)).toBe(
    `Finds a jar.${isKept ? ` ${sentence}` : ""}`,
  );
});
