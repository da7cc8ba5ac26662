// Only one process can open an embedded database, so `hub export` asks the hub that has it for the lines.
import { once } from "node:events";
import type { Socket } from "node:net";
import { promisify } from "node:util";
import { messageOf, RunError } from "../../core/errors.js";
import { fromJson, toJson } from "../../core/exact-json.js";
import type { SqlDriver } from "../db/driver.js";
import { connectInFolder, EXPORT_SOCKET, listenInFolder, readFreeBytes } from "../db/folder.js";
import type { Log } from "../log.js";
import { EXPORT_VERSION, joinLines, LAST_LINE, type LineBatches, splitLines } from "./format.js";
import { readHeldSnapshot } from "./held-snapshot.js";

const REQUEST = `export ${EXPORT_VERSION}\n`;
const FAILURE = '{"error":';

async function* snapshotOrFailure(driver: SqlDriver, folder: string, log: Log): LineBatches {
  try {
    yield* readHeldSnapshot(driver, readFreeBytes(folder));
    log.info("exported");
  } catch (error) {
    log.warn("export.failed", { message: messageOf(error) });
    yield [toJson({ error: messageOf(error) })];
  }
}

/** Gives exports to the owner of the folder, which the caller has locked. Resolves to the function that stops it. */
export async function answerExports(
  driver: SqlDriver,
  folder: string,
  log: Log,
): Promise<() => Promise<void>> {
  const answers = new Map<Socket, Promise<void>>();
  async function answer(socket: Socket): Promise<void> {
    // On Windows anyone may read from a pipe, but only its owner may write to it.
    const [request] = await Promise.race([once(socket, "data"), once(socket, "close")]);
    if (String(request) !== REQUEST) return;
    // Not `pipeline`, which never settles if the reader leaves while its source is busy.
    const write = promisify<string, void>(socket.write.bind(socket));
    for await (const text of joinLines(snapshotOrFailure(driver, folder, log))) await write(text);
  }
  const stopListening = await listenInFolder(folder, EXPORT_SOCKET, (socket) => {
    // It fails only when the command has gone away.
    const answered = answer(socket.on("error", () => {})).catch(() => {});
    answers.set(socket, answered);
    void answered.then(() => answers.delete(socket.destroy()));
  });
  return async () => {
    await stopListening();
    for (const socket of answers.keys()) socket.destroy();
    await Promise.all(answers.values());
  };
}

async function* linesFrom(socket: Socket): LineBatches {
  let cause = "it has stopped";
  socket.write(REQUEST);
  try {
    for await (const lines of splitLines(socket)) {
      const last = lines.at(-1);
      if (last?.startsWith(FAILURE)) throw new Error(fromJson(last).error);
      yield lines;
      if (last === LAST_LINE) return;
    }
  } catch (error) {
    cause = messageOf(error);
  }
  throw new RunError({
    code: "HUB_EXPORT_FAILED",
    category: "setup",
    message: `The running hub did not finish the export: ${cause}.`,
    fix: "Export again, or stop the hub first: a stopped one needs no space for it.",
  });
}

/** The lines of an export from the hub that runs on the folder. Undefined if none does. */
export async function askRunningHub(folder: string): Promise<LineBatches | undefined> {
  const socket = await connectInFolder(folder, EXPORT_SOCKET);
  return socket && linesFrom(socket);
}
