// What a process that was killed outright leaves of its lanes and agents, and how a later one finds it.
import {
  appendFileSync,
  chmodSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
} from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { errorCode } from "../../core/files.js";
import { sha256 } from "../../core/hash.js";
import { readProcessStatus } from "../../core/process-status.js";
import { signalTree } from "../process-tree.js";

const PROCESS_LIST = "processes";

function orNothing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** Containers may share a temporary folder, and an id means a process only within one of them. */
function machinePrefix(): string {
  const place = `${hostname()} ${orNothing(() => readlinkSync("/proc/self/ns/pid"))}`;
  return `mcp-verdict-${sha256(place).slice(0, 6)}-`;
}

export function noteProcess(folder: string, pid: number): void {
  const started = readProcessStatus(pid)?.start;
  if (started) orNothing(() => appendFileSync(join(folder, PROCESS_LIST), `${pid} ${started}\n`));
}

function isGone(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}

/** Begins the name of something that a later process should remove if this one is killed. */
export function ownerMark(): string {
  return `${machinePrefix()}${process.pid}-`;
}

/** Whether a name begins with the mark of a process of this machine that is gone. */
export function isLeftover(name: string, prefix = machinePrefix()): boolean {
  return name.startsWith(prefix) && isGone(Number.parseInt(name.slice(prefix.length), 10));
}

function unlock(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  chmodSync(path, 0o700);
  for (const name of readdirSync(path)) unlock(join(path, name));
}

/** Removes a folder, also where a server has made part of it read-only. It follows no link. */
export function removeByForce(path: string): void {
  unlock(path);
  rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}

/** Ends the processes and removes the folders of this user's runs whose process is gone. It never throws. */
function sweepLeftovers(parent: string): void {
  const prefix = machinePrefix();
  for (const name of orNothing(() => readdirSync(parent)) ?? []) {
    if (!isLeftover(name, prefix)) continue;
    const folder = join(parent, name);
    const stats = orNothing(() => lstatSync(folder));
    if (!stats?.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) continue;
    const listed = orNothing(() => readFileSync(join(folder, PROCESS_LIST), "utf8")) ?? "";
    for (const [, pid, started] of listed.matchAll(/^(\d+) (\d+)$/gm))
      if (Number(pid) > 1 && readProcessStatus(Number(pid))?.start === started)
        signalTree(Number(pid), "SIGKILL");
    orNothing(() => removeByForce(folder));
  }
}

const swept = new Set<string>();

/** A private temporary folder that a later run removes if this one is killed. The first call clears up after others. */
export function makeOwnFolder(): string {
  const temporary = realpathSync.native(tmpdir());
  if (!swept.has(temporary)) sweepLeftovers(temporary);
  swept.add(temporary);
  return mkdtempSync(join(temporary, ownerMark()));
}
