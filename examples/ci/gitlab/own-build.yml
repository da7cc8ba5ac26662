# Builds and starts the server of a merge request, runs the suites against it, and uploads the result to your hub,
# whether it passed or not. Your package.json has the scripts build and start, and the server listens on PORT.
# Variables: MCPJAM_API_URL. Masked variables: MCPJAM_API_KEY, ANTHROPIC_API_KEY.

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

own-build:
  extends: .mcp-verdict
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    PORT: "3000"
  script:
    - npm ci
    - npm run build
    - |
      env -u MCPJAM_API_KEY -u ANTHROPIC_API_KEY npm start > server.log 2>&1 &
      mcp-verdict tools list --url "http://127.0.0.1:$PORT/mcp" --retries 60 --retry-delay-ms 500 > /dev/null ||
        { cat server.log; exit 4; }
    - status=0
    - |
      mcp-verdict test .mcpjam/evals --url "http://127.0.0.1:$PORT/mcp" --max-cost 5 --format human \
        --out reports/report.json --also junit-xml=reports/report.xml || status=$?
    - |
      if [ -f reports/report.json ]; then
        # A failed upload does not hide a failed run.
        mcp-verdict cloud eval upload reports/report.json --format human || [ "$status" != 0 ] || status=4
      fi
    - exit "$status"
  artifacts:
    when: always
    paths: [reports/]
    reports:
      junit: reports/report.xml
