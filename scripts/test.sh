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

# The one real agent that the tests drive, fetched while the rest is installed.
agent=2.1.358
{ grep -qs "\"version\": \"$agent\"" .cache/agents/node_modules/@anthropic-ai/claude-code/package.json ||
  npm install --prefix .cache/agents --save-exact --no-audit --no-fund --loglevel error "@anthropic-ai/claude-code@$agent"; } &
agent_install=$!

missing=()
[ -z "$postgres" ] || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
[ -n "${MCP_VERDICT_BROWSER:-}" ] || command -v chromium >/dev/null || missing+=(chromium fonts-dejavu-core)

# For the CI recipes. Debian has no actionlint.
tools="$PWD/.cache/tools"
export PATH="$tools/bin:$PATH"
if ! command -v actionlint >/dev/null; then
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$tools" --channel conda-forge actionlint shellcheck
  elif command -v go >/dev/null; then
    GOBIN="$tools/bin" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
  else
    echo "test/ci/lint.test.ts will fail. Install actionlint, or micromamba or Go to fetch it with." >&2
  fi
fi
command -v ps >/dev/null || missing+=(procps)
for tool in curl jq unzip shellcheck; do
  command -v "$tool" >/dev/null || missing+=("$tool")
done

if [ ${#missing[@]} -gt 0 ] && command -v apt-get >/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
fi

[ -d node_modules ] || npm ci
wait "$agent_install"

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
