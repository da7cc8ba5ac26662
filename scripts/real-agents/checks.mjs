// Each check is one run of suite.yaml, unless it names another. `model` gets a model that obeys the prompts, the agent, and the run's process.
const error = (status, type, message) => ({
  status,
  headers: { "retry-after": "1" },
  body: { type: "error", error: { type, code: status, message } },
});
const never = () => new Promise(() => {});
const first = (obey, call) => (view) => (view.results.length === 0 ? { calls: [call] } : obey(view));

export const CHECKS = {
  right: { exit: 0, says: /\d+\.\d+\.\d+ with (?!its default)/ },
  wrong: {
    exit: 1,
    says: /sugar/,
    model: (obey) => (view) => obey({ ...view, prompt: view.prompt.replace("sugar", "sand") }),
  },
  unsent: {
    suite: "unsent.yaml",
    exit: 1,
    says: /put was called once/,
    model: (obey) => (view) => {
      const callsFor = (prompt) => obey({ ...view, prompt, results: [] }).calls;
      return { calls: view.results.length === 0 ? ["look", "put"].flatMap(callsFor) : callsFor("put") };
    },
  },
  steps: {
    suite: "steps.yaml",
    exit: 1,
    says: /✓ together.*✗ one by one.*✓ in turn.*✗ unknown name/s,
    model: (obey) => (view) => {
      if (!view.prompt.includes("&") || view.results.length > 0)
        return obey({ ...view, prompt: view.prompt.replace(/.*&.*/, "") });
      return { calls: view.prompt.split("&").flatMap((prompt) => obey({ ...view, prompt }).calls) };
    },
  },
  names: {
    suite: "names.yaml",
    exit: 0,
    says: /✓ reaches/,
    model: (obey) => (view) =>
      obey({
        ...view,
        prompt: view.prompt.replace("ask_user", /jars_+(ask_user_?)/.exec(view.raw)?.[1] ?? "ask_user"),
      }),
  },
  programs: {
    only: "codex",
    suite: "programs.yaml",
    exit: 1,
    says: /✗ computed name.*\? swallowed.*✓ no matter.*may have tried to call lost/s,
    model:
      () =>
      ({ prompt, results }) =>
        results.length > 0 ? { text: "Done." } : { calls: [{ name: "exec", args: { program: prompt } }] },
  },
  "dead-server": { exit: 4, says: /jars/, env: { DEAD: "1" } },
  "server-dies": {
    exit: 5,
    says: /crash got no answer/,
    model: (obey) => (view) => obey({ ...view, prompt: "crash" }),
  },
  "rejected-login": { exit: 3, says: /or set/, key: "sk-made-up-and-wrong-3b1f77a2" },
  "rate-limit": {
    exit: 5,
    says: /got no answer from its model/,
    model: () => () => error(429, "rate_limit_error", "Too many requests. Please retry in 1s."),
  },
  timeout: { exit: 5, says: /ran out of its/, model: () => never, flags: ["--iteration-timeout", "8000"] },
  "ctrl-c": {
    exit: 5,
    says: /stopped|interrupted/i,
    model: (_obey, _agent, run) => () => run().kill("SIGINT") && never(),
  },
  "shell-is-off": {
    exit: 1,
    says: /look/,
    model: (_obey, { shell }) => first(() => ({ text: "No." }), shell),
  },
  "shell-is-used": {
    exit: 4,
    says: /used its own tool/,
    unswitched: true,
    model: (obey, { shell }) => first(obey, shell),
  },
  missing: { exit: 4, says: /npm install --global/, missing: true },
};
