import { readFileSync } from "node:fs";

export interface ProcessStatus {
  /** When it started. Ids are reused, and this tells a process from a later one with the same id. */
  start: string | undefined;
  /** It has ended, and keeps its id until its parent collects it. */
  isZombie: boolean;
}

/** Only Linux gives this cheaply. Elsewhere, and for a process that is gone, there is none. */
export function readProcessStatus(pid: number): ProcessStatus | undefined {
  try {
    const status = readFileSync(`/proc/${pid}/stat`, "utf8");
    const [state, ...fields] = status.slice(status.lastIndexOf(")") + 2).split(" ");
    return { start: fields[18], isZombie: state === "Z" };
  } catch {
    return undefined;
  }
}
