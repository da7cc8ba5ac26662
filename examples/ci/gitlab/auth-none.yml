# Checks a server that needs no authentication.
# Variables: MCP_URL.

.mcp-verdict:
  image: node:24
  variables:
    MCP_VERDICT_GIT: https://github.com/YOUR_ORG/mcp-verdict.git
    MCP_VERDICT_REF: main
    FF_USE_NEW_BASH_EVAL_STRATEGY: "true" # or the runner may report any exit code as 1
  cache: { key: mcp-verdict, paths: [.cache/mcp-verdict/], when: always }
  before_script:
    - |
      # Each commit of mcp-verdict is built once, and again if the cached copy is damaged.
      build=$({ echo "$MCP_VERDICT_REF"; git ls-remote "$MCP_VERDICT_GIT" "$MCP_VERDICT_REF"; } | git hash-object --stdin)
      tarballs="$PWD/.cache/mcp-verdict/$build"
      if ! gzip --test "$tarballs"/*.tgz 2> /dev/null; then
        rm -rf .cache/mcp-verdict
        mkdir -p "$tarballs"
        npm pack --loglevel warn --pack-destination "$tarballs" "git+$MCP_VERDICT_GIT#$MCP_VERDICT_REF"
      fi
    - npm install --global --no-audit --ignore-scripts "$tarballs"/*.tgz

doctor:
  extends: .mcp-verdict
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - mcp-verdict server doctor --url "$MCP_URL" --format human --out reports/doctor.json
  artifacts:
    when: always
    paths: [reports/]
