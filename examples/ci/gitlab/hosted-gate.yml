# Has your hub run a suite, and holds the run against a threshold and the run of the commit before.
# Unlike `run --wait`, the gate honours a waiver: grant one, then retry the job.
# Variables: MCPJAM_API_URL. Masked variables: MCPJAM_API_KEY.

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

hosted-gate:
  extends: .mcp-verdict
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # A launch that fails has measured nothing, which is a gate's code 3.
    - |
      mcp-verdict cloud eval run --file .mcpjam/evals/suite.yaml \
        --idempotency-key "gitlab-$CI_PIPELINE_ID" --format json > launch.json || exit 3
    - |
      run=$(node -p 'require("./launch.json").runId')
      mcp-verdict cloud eval gate --run "$run" --wait --min-pass-rate-percent 90 \
        --baseline-sha "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_BEFORE_SHA}" --optional-baseline --format human --out reports/gate.json \
        --also junit-xml=reports/gate.xml
  retry:
    max: 2
    exit_codes: 3
  artifacts:
    when: always
    paths: [reports/]
    reports:
      junit: reports/gate.xml
