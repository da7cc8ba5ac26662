// The least that a program can do for a job: parse its files, make its requests, and write as much.
import { readFileSync } from "node:fs";

/** Makes requests of these sizes, `width` at once, and parses the replies. */
export async function play(bare, sizes, width = 8) {
  if (sizes.length === 0) return;
  const { request } = await import("node:http");
  const ask = (at, size) =>
    new Promise((resolve, reject) => {
      request(`${bare}/play/${at}`, { method: "POST" }, (reply) => {
        const chunks = [];
        reply.on("data", (chunk) => chunks.push(chunk)).on("end", () => resolve(Buffer.concat(chunks)));
      })
        .on("error", reject)
        .end(Buffer.alloc(size));
    });
  const queue = sizes.entries();
  const line = async () => {
    for (const entry of queue) parse(String(await ask(...entry)));
  };
  await Promise.all(Array.from({ length: width }, line));
}

const parse = (text) => text.startsWith("{") && JSON.parse(text);

export async function floor() {
  const { files, bare, sizes, bytes, database, width } = JSON.parse(readFileSync("floor.json", "utf8"));
  for (const file of files) {
    const text = readFileSync(file, "utf8");
    for (const value of file.endsWith(".jsonl") ? text.split("\n") : [text]) parse(value);
  }
  await play(bare, sizes, width);
  if (database) {
    const db = await (await import("@electric-sql/pglite")).PGlite.create(database);
    await db.query("select count(*) from users");
    await db.close();
  }
  process.stdout.write(Buffer.alloc(bytes, " "));
}

if (process.argv[1] === import.meta.filename) await floor();
