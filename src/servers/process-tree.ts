import { spawnSync } from "node:child_process";
import { join } from "node:path";

export const IS_WINDOWS = process.platform === "win32";

const FATAL_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"] as const;
/** What is to be undone if this process ends, in the order in which it was begun. */
const owed = new Set<() => void>();

function killWindowsTree(pid: number): void {
  // By its bare name, Windows would look for it in the current folder first.
  const taskkill = join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
  const { status } = spawnSync(taskkill, ["/pid", String(pid), "/T", "/F"], { windowsHide: true });
  // 128 says that it is gone. Where a policy forbids taskkill, at least the root must end.
  if (status !== 0 && status !== 128) process.kill(pid);
}

/** Signals a process and all that it started. On POSIX it must lead its own process group. */
export function signalTree(pid: number, signal: "SIGTERM" | "SIGKILL"): void {
  try {
    if (IS_WINDOWS) killWindowsTree(pid);
    else process.kill(-pid, signal);
  } catch {
    // Already gone.
  }
}

/** The latest first, so that a server ends before its folder is removed. */
function undoAll(): void {
  for (const undo of [...owed].reverse()) {
    try {
      undo();
    } catch {
      // The others are still owed.
    }
  }
}

/** A signal that nobody handles ends this process without an `exit` event. */
function onFatalSignal(signal: NodeJS.Signals): void {
  // Stepping aside lets other listeners that also ask "am I the only one?" get a true answer.
  process.off(signal, onFatalSignal);
  if (process.listenerCount(signal) === 0) {
    undoAll();
    // Windows cannot send SIGHUP or SIGBREAK.
    process.kill(process.pid, IS_WINDOWS ? "SIGKILL" : signal);
  } else {
    process.nextTick(syncListeners);
  }
}

function syncListeners(): void {
  process.off("exit", undoAll);
  for (const signal of FATAL_SIGNALS) process.off(signal, onFatalSignal);
  if (owed.size === 0) return;
  process.on("exit", undoAll);
  for (const signal of FATAL_SIGNALS) process.prependListener(signal, onFatalSignal);
}

/** Calls `undo` if this process ends before the returned function is called. */
export function guardExit(undo: () => void): () => void {
  owed.add(undo);
  if (owed.size === 1) syncListeners();
  return () => {
    owed.delete(undo);
    if (owed.size === 0) syncListeners();
  };
}

/** Kills the tree if this process ends before the returned function is called. */
export function guardTree(pid: number): () => void {
  return guardExit(() => signalTree(pid, "SIGKILL"));
}
