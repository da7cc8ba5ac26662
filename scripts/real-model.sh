#!/usr/bin/env bash
# Runs the packed product against a real model on Ollama, llama.cpp and LiteLLM, and checks what it reports.
# Usage: scripts/real-model.sh [--improve] [MODEL]
#   --improve  only the run of `improve`, which needs only Ollama
#   MODEL      a model on Hugging Face with SmolLM2's chat format, and its weights in one safetensors file
# It needs micromamba, and installs everything else under $REAL_MODEL_CACHE, by default .cache/real-model.
set -euo pipefail
cd "$(dirname "$0")/.."

parts=(run improve)
if [ "${1:-}" = --improve ]; then
  parts=(improve)
  shift
fi
model=${1:-HuggingFaceTB/SmolLM2-1.7B-Instruct}
cache=${REAL_MODEL_CACHE:-.cache/real-model}
# Ollama refuses weights whose path leads through a symbolic link.
cache=$(mkdir -p "$cache" && cd "$cache" && pwd -P)
weights=$cache/weights/$model

if ! command -v micromamba >/dev/null; then
  echo "This needs micromamba: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
  exit 2
fi

# Fills a folder unless an earlier run finished doing so.
once() {
  local folder=$1
  [ ! -e "$folder/.complete" ] || return 0
  echo "Fetching ${folder#"$cache"/}"
  rm -rf "$folder"
  "${@:2}" >/dev/null
  touch "$folder/.complete"
}

conda_forge() {
  micromamba create --yes --quiet --root-prefix "$cache/mamba" --override-channels --channel conda-forge \
    --prefix "$cache/$1" "${@:2}"
}

pypi() {
  conda_forge "$1" python=3.12 pip
  "$cache/$1/bin/python" -m pip install --quiet --no-compile --no-cache-dir --root-user-action ignore "${@:2}"
}

once "$cache/ollama" conda_forge ollama 'ollama=*=cpu*'
once "$cache/hf" pypi hf huggingface_hub
once "$weights" env HF_HUB_DISABLE_TELEMETRY=1 "$cache/hf/bin/hf" download "$model" --quiet --local-dir "$weights" \
  config.json generation_config.json model.safetensors tokenizer.json tokenizer_config.json
if [ "${parts[0]}" = run ]; then
  once "$cache/llama.cpp" conda_forge llama.cpp 'llama.cpp=*=cpu*'
  once "$cache/python" pypi python 'litellm[proxy]'
fi
[ -d node_modules ] || npm ci

status=0
for part in "${parts[@]}"; do
  node "scripts/real-model/$part.mjs" "$cache" "$weights" || status=$?
  [ "$status" != 130 ] || break
done
exit "$status"
