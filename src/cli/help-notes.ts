const CONFORMANCE = `Exit codes: 0 passed; 1 a MUST is broken, or the first connection failed; 2 usage error;
3 a check could not run, or none applied. Of several runs, 1 counts before 3.
The score is 95 points for the checks and 5 for no warnings. It never decides the exit code.`;

const CONFIG = `The file may have comments. Its paths start from its folder, and its runs go one after another.
${CONFORMANCE}`;

const PROTOCOL = `The checks also read up to three resources, and ask for one completion.
An empty nextCursor counts as a cursor. HTTP+SSE is not checked.`;

const HOSTED_VERDICT = `Exit codes of a wait: 0 passed; 1 failed; 2 usage error; 3 the credential; 4 the launch failed;
5 no verdict. The deadline and Ctrl-C leave the runs going: wait again, rather than launch again.`;

const HOSTED_BASELINE = `A search for a baseline finds only runs that passed or failed. It prefers one on the same servers
and host, and then the one with most of this run's cases.`;

/** For each command, what its help says after the examples: exit codes, and rules that no flag shows. */
export const HELP_NOTES: Record<string, string> = {
  test: `In a folder and below it, every .yaml and .yml file must be a suite. Files run one after another,
under one --max-cost. Ctrl-C keeps what was measured and writes the report; a second one exits at once.
--failed looks back through earlier runs, and also takes a case that was edited since it passed.
--watch follows the checkout, less what git ignores, and the folder of the server's script.
Exit codes: 0 passed, 1 failed, 2 usage error, 3 to 5 no verdict.`,

  init: `It calls no tool. A case's call is graded unsent if the tool may write, or needs a value that must
exist, such as an id. To send it, give real values, remove the case's \`execute\` and, for a write,
add the tool to toolPolicy.allow.
Exit codes: 0 written, 2 usage error or the file exists, 3 and 4 as for test, 5 too few requests.`,

  mutate: `A call to the broken tool never reaches the server. Cases that write are also rerun with nothing
broken, and left out if they then fail: reset their state, as with --before-each.
A case that fails by chance counts as having noticed; --iterations auto makes that rare.
Exit codes: 0 all caught, 1 one survived, 2 usage error, 3 to 5 not measured or nothing to break.`,

  improve: "Exit codes: 0 a proven gain, 1 none found, 2 usage error, 3 to 5 too little measured.",

  "server doctor": `Exit codes: 0 ready, even with warnings; 1 an error, no connection, or a sign-in is needed;
2 usage error. To fail on warnings too, check that "findings" is empty in the JSON.`,

  "server export": `If a list cannot be read whole, nothing is written. Prefer --out to >, which would empty the file.
Secrets are redacted, so give export and diff the same credentials.`,

  "server diff": `In a path, [] is any item, * any undeclared property and [keys] the property names.
A change inside a schema that a $ref names by URL is not seen.
Exit codes: 0 no change fails; 1 one does, or the server or a file cannot be read; 2 usage error
or a bad snapshot.`,

  "tools call": "Exit codes: 0 a result; 1 a tool error, a failed validation or no result; 2 usage error.",

  "oauth login": `With --print-url, the line starts with OAUTH_CONSENT_URL. A person has 5 minutes to sign in.
Exit codes: 0 signed in; 1 not, or a verification failed; 2 usage error.`,

  "oauth conformance": `The steps stop at the first failure. A server that needs no token fails, and a login page in
headless mode exits 3. With --conformance-checks, interactive mode opens the browser four times.
${CONFORMANCE}`,
  "oauth conformance-suite": `Each flow needs protocolVersion and registrationStrategy. Without auth, it is headless.
${CONFIG}`,
  "protocol conformance": `${PROTOCOL}\n${CONFORMANCE}`,
  "protocol conformance-suite": `${PROTOCOL} Here checkTimeout is 30000 by default.\n${CONFIG}`,
  "apps conformance": CONFORMANCE,
  "apps conformance-suite": CONFIG,

  cloud: `There is no default address: a key goes only to the hub that you name, and a login to its own.
MCPJAM_CI_AUTODETECT=0 keeps a run's commit and branch from being detected.
Exit codes, unless a command has its own: 0 done, 2 usage error, 1 any other error.`,

  "cloud login": `The login is kept in MCPJAM_AUTH_FILE, or else in mcpjam/auth.json under XDG_CONFIG_HOME, APPDATA
or ~/.config. It lasts until it has not been used for 90 days.`,

  "cloud eval run": `--file replaces the stored suite with the same suite.id, and its tables go with it.
Without --wait, it exits 0 if every target started.
${HOSTED_VERDICT}`,
  "cloud eval wait": HOSTED_VERDICT,

  "cloud eval validate": `Exit codes: 0 valid; 1 it breaks the format's rules, or lacks a server or tool on the hub; 2 it
cannot be read as YAML; 3 the credential; 4 the hub or a server cannot be reached.`,

  "cloud eval gate": HOSTED_BASELINE,
  "cloud eval compare": HOSTED_BASELINE,

  "cloud eval gate waive": `A waiver covers the failed gates of this one run, and none that is incomplete. \`compare\` and
\`run --wait\` ignore it. To change one, revoke it and grant another.`,

  "cloud eval judge": `It returns at once, and \`cloud eval status\` shows the scores. No gate reads them. The hub's keys and
the project's budget pay. After a stop, the same command grades only what is missing.`,

  "cloud eval upload": `A report keeps its own verdict, and a second upload of it finds the first. In a test runner's file, a
skipped test is in no rate, and an <error> is not measured, so the run cannot pass.`,

  "cloud budget set": `Under a budget, a model without a price is refused: give it one with \`cloud prices set\`.`,
};
