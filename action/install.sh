#!/usr/bin/env bash
# Puts the command on the PATH of later steps. `locate` says where it goes and what its cache key is. `install` takes
# what the cache has restored there, or builds it from the Action's own checkout.
# It writes only under RUNNER_TEMP: the job's Node, node_modules and global packages stay as they are.
set -euo pipefail

source=$(cd "$(dirname "$0")/.." && pwd)
build_inputs=(package-lock.json tsconfig.json tsconfig.types.json src scripts)
runtime_inputs=(package.json schema examples)

digest() { (cd "$1" && node "$source/action/digest.mjs" "${@:2}"); }
output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }

locate() {
  if ! node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 1000 + +minor < 20017 ? 1 : 0)'; then
    echo "::error title=mcp-verdict::It needs Node 20.17 or newer. Put actions/setup-node before this step."
    exit 4
  fi
  major=$(node --version | cut -d . -f 1)
  sources=$(digest "$source" action/install.sh "${build_inputs[@]}" "${runtime_inputs[@]}")
  key="mcp-verdict-$RUNNER_OS-$RUNNER_ARCH-node-$major-${sources:0:20}"
  folder="$RUNNER_TEMP/mcp-verdict/${sources:0:20}"
  output key "$key"
  output folder "$folder"
  [ ! -d "$folder" ] || output present true
  # An entry cannot be replaced, so each has a key of its own, and the newest is found by its prefix.
  output new-key "$key-$(date +%s)-$RANDOM"
}

is_whole() { [ -f "$1/digest" ] && [ "$(cat "$1/digest")" = "$(digest "$1" package)" ]; }

build() {
  rm -rf "$1"
  mkdir -p "$1/package"
  # The build is done in a copy, since with `uses: ./` the checkout is the job's workspace.
  (cd "$source" && cp -R "${build_inputs[@]}" "${runtime_inputs[@]}" "$1/package")
  # No package's install script runs, as the step's environment may hold secrets.
  quietly=(--ignore-scripts --no-audit --no-fund --loglevel error)
  (
    cd "$1/package" &&
      npm ci --include=dev "${quietly[@]}" &&
      npm run --silent build &&
      npm prune --omit=dev "${quietly[@]}" &&
      rm -rf "${build_inputs[@]}" dist/types
  ) || exit 4
  digest "$1" package >"$1/digest"
}

install() {
  if ! is_whole "$VERDICT_FOLDER"; then
    build "$VERDICT_FOLDER"
    output built true
  fi
  cli="$VERDICT_FOLDER/package/dist/cli.js"
  path=$(mktemp -d "$RUNNER_TEMP/mcp-verdict/path-XXXXXX")
  # The path of this Node is fixed, so that a later step may switch to an older one.
  printf '#!/usr/bin/env bash\nexec %q %q "$@"\n' "$(command -v node)" "$cli" >"$path/mcp-verdict"
  chmod +x "$path/mcp-verdict"
  echo "$path" >>"$GITHUB_PATH"
  output cli "$cli"
}

case $1 in
locate) locate ;;
install) install ;;
esac
