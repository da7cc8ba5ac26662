#!/usr/bin/env bash
# Installs what the tests need and is missing, then builds and runs them.
# With --postgres first, the hub is also tested on a PostgreSQL server that lives only for this run.
set -euo pipefail
cd "$(dirname "$0")/.."

postgres=
if [ "${1:-}" = --postgres ]; then
  postgres=1
  shift
fi

scripts/test-tools.sh ${postgres:+--postgres} &
tools=$!
status=0
[ -d node_modules ] || npm ci || status=$?
wait "$tools" || status=$?
[ "$status" = 0 ] || exit "$status"
export PATH="$PWD/.cache/tools/bin:$PATH"

if [ -n "$postgres" ]; then
  bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
  data=$(mktemp -d)
  # PostgreSQL refuses to run as root.
  as_owner=
  if [ "$(id -u)" = 0 ]; then
    chown postgres "$data"
    as_owner="runuser -u postgres --"
  fi
  pg() { (cd "$data" && $as_owner "$bin/$1" -D db "${@:2}" >/dev/null); }
  trap 'pg pg_ctl stop -m immediate || true; rm -rf "$data"' EXIT

  port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(`${s.address().port}`); s.close(); })')
  password=$(node -p 'crypto.randomUUID()')
  echo "$password" >"$data/password"
  pg initdb -U postgres -A scram-sha-256 --pwfile password -E UTF8 --locale C.UTF-8 --no-sync
  pg pg_ctl start -w -l log -o "-h 127.0.0.1 -p $port -k '' -c fsync=off -c max_connections=300"
  export TEST_DATABASE_URL="postgres://postgres:$password@127.0.0.1:$port/postgres"
fi

npm test -- "$@"
