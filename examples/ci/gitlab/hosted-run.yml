# Has your hub run a suite against a server that is registered there, and waits for the verdict.
# A retried job takes up the run that it started, and does not pay for a second one.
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

hosted-run:
  extends: .mcp-verdict
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - |
      mcp-verdict cloud eval run --file .mcpjam/evals/suite.yaml --wait \
        --idempotency-key "gitlab-$CI_PIPELINE_ID" --format human --out reports/report.json \
        --also junit-xml=reports/report.xml
  retry:
    max: 2
    exit_codes: [4, 5]
  artifacts:
    when: always
    paths: [reports/]
    reports:
      junit: reports/report.xml
