#!/usr/bin/env bash
# Installs the programs that the tests need and this machine lacks. With --postgres, PostgreSQL is one of them.
set -euo pipefail
cd "$(dirname "$0")/.."

tools="$PWD/.cache/tools"
export PATH="$tools/bin:$PATH"
has() { command -v "$1" >/dev/null; }
# Each install mostly waits for its downloads, so they run together.
installs=()

# The one real agent that the tests drive.
agent=2.1.358
if ! grep -qs "\"version\": \"$agent\"" .cache/agents/node_modules/@anthropic-ai/claude-code/package.json; then
  npm install --prefix .cache/agents --save-exact --no-audit --no-fund --loglevel error "@anthropic-ai/claude-code@$agent" &
  installs+=("$! Claude Code")
fi

# For the CI recipes. Debian has no actionlint.
from_debian=(curl jq unzip shellcheck)
if ! has actionlint; then
  if has micromamba; then
    micromamba create --quiet --yes --prefix "$tools" --channel conda-forge actionlint shellcheck &
    installs+=("$! actionlint")
    from_debian=(curl jq unzip)
  elif has go; then
    GOBIN="$tools/bin" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12 &
    installs+=("$! actionlint")
  else
    echo "test/ci/lint.test.ts will fail. Install actionlint, or micromamba or Go to fetch it with." >&2
  fi
fi

missing=()
[ "${1:-}" != --postgres ] || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
[ -n "${MCP_VERDICT_BROWSER:-}" ] || has chromium || missing+=(chromium fonts-dejavu-core)
has ps || missing+=(procps)
for tool in "${from_debian[@]}"; do
  has "$tool" || missing+=("$tool")
done
if [ ${#missing[@]} -gt 0 ] && has apt-get; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  {
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  } &
  installs+=("$! ${missing[*]}")
fi

status=0
# An empty array counts as unset in the Bash of macOS.
for install in ${installs[@]+"${installs[@]}"}; do
  wait "${install%% *}" || {
    echo "Could not install ${install#* }." >&2
    status=1
  }
done
exit "$status"
