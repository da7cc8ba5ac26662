#!/usr/bin/env bash
# Has older PGlites write the released hub into a data folder, types the commands that `serve` gives when it refuses
# that folder, and reads a run back. It downloads too much for CI. Needs `npm run build`.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset DATABASE_URL MCP_VERDICT_SECRET_KEY
mcp-verdict() { node "$root/dist/cli.js" "$@"; }

for minor in 0.4 0.5; do
  data="$work/hub of $minor"
  npm install --silent --prefix "$work/writer" "@electric-sql/pglite@$minor"
  mkdir "$data"
  echo "the tests' own encryption key, which is no secret" >"$data/secret.key"
  (cd "$work/writer" && node --input-type=module -e '
    import { readFileSync } from "node:fs";
    import { PGlite } from "@electric-sql/pglite";
    const db = await PGlite.create(process.argv[1]);
    await db.exec(`drop schema public cascade; ${readFileSync(process.argv[2], "utf8")}`);
    await db.close();' "$data/hub-db" "$root/test/released/hub/dump.sql")

  mcp-verdict serve --port 0 --data "$data" --format human 2>"$work/refusal" && exit 1
  cat "$work/refusal"
  eval "$(grep '^  ' "$work/refusal" | grep -v 'mcp-verdict serve')"

  coproc hub { exec node "$root/dist/cli.js" serve --port 0 --quiet --data "$data-new"; }
  read -r ready <&"${hub[0]}"
  found=0
  node --input-type=module -e '
    import { readFileSync } from "node:fs";
    const { apiKey, replies } = JSON.parse(readFileSync(process.argv[2], "utf8"));
    const path = "/projects/default/eval-runs";
    const reply = await fetch(JSON.parse(process.argv[1]).apiUrl + path, { headers: { authorization: `Bearer ${apiKey}` } });
    const ids = ({ items }) => items.map(({ id }) => id).join();
    if (ids(await reply.json()) !== ids(replies[path])) throw new Error("The runs differ.");' \
    "$ready" "$root/test/released/hub/replies.json" || found=$?
  kill "$hub_PID" && wait
  [ "$found" = 0 ]
  echo "PGlite $minor: the hub came across."
done
