const STDIO = "--command node --args server.js";
const HTTP = "--url http://localhost:3000/mcp";
const PROTECTED = "--url https://notes.example.com/mcp";
const RUN = '--run "$RUN_ID"';
const USER = "--email dev@example.com";
const CHECK = "--suite s_notes --repo example/notes";

/** What the help of `mcp-verdict` itself shows. */
export const QUICK_START: string[] = [
  "mcp-verdict demo                  # see a verdict: no key, no network",
  "mcp-verdict init                  # write a starter suite for the server in .mcp.json",
  "export ANTHROPIC_API_KEY=sk-ant-…",
  "mcp-verdict test .mcpjam/evals    # exit 0 passed, 1 failed, 2 to 5 no verdict",
];

/**
 * For each command, what follows its name in the examples of its help. They stand together so that they use the
 * same names, and test/docs runs every one.
 */
export const EXAMPLES: Record<string, [string, ...string[]]> = {
  test: [
    ".mcpjam/evals",
    `suite.yaml --case c_reads_a_note ${HTTP}`,
    "suite.yaml --model openai/gpt-5.4-mini --iterations 10 --max-cost 0.50",
    "evals/ --reporter junit-xml --out report.xml",
  ],
  init: ["", `starter.yaml --name notes ${STDIO}`, "--generate 3 --max-cost 0.10 --force"],
  mutate: ["suite.yaml --dry-run", "suite.yaml --out mutants.json"],
  improve: ["requests.yaml --dry-run", "requests.yaml --max-cost 2 --out improved.yaml"],
  demo: ["", "--reporter html --out demo.html", "--copy notes-example"],
  runs: [""],
  view: ["", "report.json --out report.html --no-browser"],
  gate: ["report.json --baseline main.json --min-pass-rate-percent 90", "last"],
  compare: ["main.json report.json --reporter markdown"],

  "server doctor": [STDIO],
  "server export": [`${STDIO} --out baseline.json`],
  "server diff": [`--baseline baseline.json --fail-on any ${STDIO}`, "--left before.json --right after.json"],
  "tools list": [HTTP],
  "tools call": [`${HTTP} --tool-name read_note --tool-args '{"id": 7}'`],
  "oauth login": [`${PROTECTED} --credentials-out credentials.json`],
  "oauth conformance": [
    `${PROTECTED} \\\n    --protocol-version 2025-11-25 --registration dcr --auth-mode headless --conformance-checks`,
  ],
  "oauth conformance-suite": ["--config oauth.json --reporter junit-xml"],
  "protocol conformance": [HTTP, STDIO],
  "protocol conformance-suite": ["--config protocol.json --reporter junit-xml"],
  "apps conformance": ["--url http://localhost:3001/mcp"],
  "apps conformance-suite": ["--config apps.json --reporter junit-xml"],

  serve: ["--port 4747 --data ./hub-data"],
  worker: ["--runs 8"],
  "hub export": ["hub.export.gz --data ./hub-data"],
  "hub import": ["hub.export.gz --data ./new-hub --key-file ./hub-data/secret.key"],
  "hub new-key": ["--data ./hub-data"],
  "hub reset-password": ["--data ./hub-data"],
  "hub reset-secret": ["--data ./hub-data --yes"],

  "cloud login": ["--api-url http://127.0.0.1:4747"],
  "cloud logout": [""],
  "cloud whoami": [""],
  "cloud link": ["Default"],
  "cloud projects list": [""],
  "cloud projects create": ["--name Notes"],
  "cloud projects rename": ["--project Notes --name Notebook"],
  "cloud projects delete": ["--project Notebook --yes"],
  "cloud projects members list": [""],
  "cloud projects members add": [`${USER} --role viewer`],
  "cloud projects members remove": [USER],
  "cloud projects servers add": [`--name notes ${PROTECTED} --access-token "$TOKEN"`],
  "cloud projects servers list": [""],
  "cloud projects servers remove": ["--name notes"],
  "cloud users list": [""],
  "cloud users add": [USER],
  "cloud users update": [`${USER} --admin`],
  "cloud users set-password": [USER],
  "cloud users remove": [USER],
  "cloud keys list": [""],
  "cloud keys create": ["--name CI --project Default --role member"],
  "cloud keys revoke": ["--key CI"],
  "cloud usage": ["--since 2026-09-01 --until 2026-10-01"],
  "cloud budget set": ["50"],
  "cloud budget remove": [""],
  "cloud prices list": [""],
  "cloud prices set": ["prices.json"],

  "cloud eval run": ["--file evals/notes.yaml --wait --reporter junit-xml --out report.xml"],
  "cloud eval wait": [`${RUN} --reporter html --out report.html`],
  "cloud eval list": [""],
  "cloud eval runs": ["--suite s_notes"],
  "cloud eval status": [RUN],
  "cloud eval cancel": [RUN],
  "cloud eval delete": [RUN],
  "cloud eval export": ["--suite s_notes --out notes.yaml"],
  "cloud eval validate": ["--file evals/notes.yaml"],
  "cloud eval gate": [`${RUN} --wait --baseline-sha "$BASE_SHA" --reporter junit-xml --out gate.xml`],
  "cloud eval gate waive": [`${RUN} --reason "Known regression, fix under review" --expires-in 3d`],
  "cloud eval gate unwaive": [RUN],
  "cloud eval compare": [`${RUN} --reporter markdown`],
  "cloud eval judge": [`${RUN} --enable --judge-threshold 0.8`],
  "cloud eval upload": ['junit.xml --suite-name "Notes tests"'],
  "cloud eval checks list": [""],
  "cloud eval checks connect": [`${CHECK} --outage-policy fail-closed`],
  "cloud eval checks disconnect": [CHECK],
};
