import { DESTRUCTIVE, READ_ONLY, type TestTool } from "./mcp-server.js";

export const refusal = (text: string) => ({ isError: true, content: [{ type: "text", text }] });

/** The tools of an issue tracker. `keyOf` makes the key of its nth issue, and a close takes `lagMs` to show. */
export function tracker({ keyOf = (n: number): string | number => `BUG-${n}`, lagMs = 0 } = {}) {
  const issues = new Map<unknown, { key: unknown; title: string; state: string }>();
  let made = 0;
  const on = (act) => (args) => {
    const issue = issues.get(args.key);
    return issue ? JSON.stringify(act(issue)) : refusal(`No issue ${args.key}`);
  };
  const close = (issue) => {
    const closed = () => Object.assign(issue, { state: "closed" });
    return lagMs ? setTimeout(closed, lagMs) && "soon" : closed();
  };
  const tools: TestTool[] = [
    {
      name: "file",
      run({ title }) {
        const key = keyOf(++made);
        issues.set(key, { key, title, state: "open" });
        return JSON.stringify({ issue: { key } });
      },
    },
    { name: "get", ...READ_ONLY, run: on((issue) => ({ issue })) },
    { name: "close", ...DESTRUCTIVE, run: on(close) },
    { name: "remove", ...DESTRUCTIVE, run: on(({ key }) => issues.delete(key)) },
  ];
  return { tools, issues };
}
