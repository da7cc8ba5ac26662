// Nothing can interrupt V8 while it compiles a pattern, which for some takes minutes. Those are tried in another process first.
import { spawnSync } from "node:child_process";
import { toJson } from "./exact-json.js";
import { sum } from "./lists.js";

type Pattern = Pick<RegExp, "source" | "flags">;

const MOST_CPU_MS = 1000;
/** Only in case the watchdog fails. A busy machine must not make a pattern seem slow. */
const MOST_WALL_MS = 20_000;
const MOST_REMEMBERED = 1000;

/**
 * The compiler follows every path through a pattern's first few characters, so its time explodes with the forks:
 * alternatives, repeats, and what matches nothing. A wide class is several forks, for its surrogate pairs.
 */
const FORKS: readonly [signs: RegExp, weight: number][] = [
  [/\||(?<!\()[?*+]|\{0|,\d*\}|[(|:](?=[|)])|[$^]|\\[bBk1-9]|\(\?<?[=!]/g, 1],
  [/(?<!\\)\.|\[\^|\\[WSD]/g, 2],
  [/\\[pP]\{/g, 10],
];
const MOST_UNTRIED = { forks: 36, length: 2000 };

const WATCHDOG = `setInterval(() => {
  const { user, system } = process.cpuUsage();
  if (user + system > ${MOST_CPU_MS * 1000}) process.kill(process.pid, "SIGKILL");
}, 20)`;

/** V8 compiles a pattern for Latin-1 and for other text, and each again once it has been used. */
const TRIAL = `
  new worker_threads.Worker(${toJson(WATCHDOG)}, { eval: true }).unref();
  for (const { source, flags } of JSON.parse(fs.readFileSync(0, "utf8"))) {
    try {
      const pattern = new RegExp(source, flags);
      for (const text of ["", "", "\\u0100\\u0100", "\\u0100\\u0100"]) pattern.test(text);
    } catch {}
  }`;

const verdicts = new Map<string, boolean>();

function mayCompileSlowly({ source }: Pattern): boolean {
  if (source.length < 20) return false;
  const forks = sum(FORKS.map(([signs, weight]) => weight * (source.match(signs)?.length ?? 0)));
  return forks > MOST_UNTRIED.forks || source.length > MOST_UNTRIED.length;
}

/** Whether compiling these would take more than the time that a match is given. */
export function compileTooSlowly(patterns: readonly Pattern[]): boolean {
  const suspects = patterns.filter(mayCompileSlowly);
  if (suspects.length === 0) return false;
  const input = toJson(suspects.map(({ source, flags }) => ({ source, flags })));
  const known = verdicts.get(input);
  if (known !== undefined) return known;
  const options = {
    input,
    env: {},
    timeout: MOST_WALL_MS,
    killSignal: "SIGKILL",
    windowsHide: true,
  } as const;
  const { status, signal } = spawnSync(process.execPath, ["-e", TRIAL], options);
  // Where no process can be started, the pattern has the benefit of the doubt.
  const isSlow = Boolean(status || signal);
  if (verdicts.size >= MOST_REMEMBERED) verdicts.clear();
  verdicts.set(input, isSlow);
  return isSlow;
}
