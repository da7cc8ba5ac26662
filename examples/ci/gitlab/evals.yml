# Runs the suites against the servers in .mcp.json, and holds a merge request against the report of the target
# branch's latest successful pipeline.
#
# Masked variables: ANTHROPIC_API_KEY, or your provider's key. On the Free tier, where a job's own token cannot read
# artifacts, also GITLAB_READ_TOKEN, an access token with the scope read_api. A merge request gets no protected variable.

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

evals:
  extends: .mcp-verdict
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - npm ci # whatever your server needs in order to start
    - |
      mcp-verdict test .mcpjam/evals --max-cost 5 --format human \
        --out reports/report.json --also junit-xml=reports/report.xml
  artifacts:
    when: always
    paths: [reports/]
    reports:
      junit: reports/report.xml

evals-gate:
  extends: .mcp-verdict
  needs: [evals]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - |
      auth="JOB-TOKEN: $CI_JOB_TOKEN"
      [ -z "$GITLAB_READ_TOKEN" ] || auth="Authorization: Bearer $GITLAB_READ_TOKEN"
      branch=$(node -p 'encodeURIComponent(process.env.CI_MERGE_REQUEST_TARGET_BRANCH_NAME)')
      artifacts="$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/jobs/artifacts/$branch"
      http=$(curl --silent --show-error --location --retry 2 --max-time 60 --header "$auth" \
        --output baseline.json --write-out '%{http_code}' "$artifacts/raw/reports/report.json?job=evals") || exit 3
      # A token that may not read the project gets a 404 too, which must not pass for a missing baseline.
      if [ "$http" = 404 ] && ! grep --quiet 'Project Not Found' baseline.json; then
        rm baseline.json
      elif [ "$http" != 200 ]; then
        echo "GitLab answered HTTP $http when asked for the baseline. For 401, 403 or 404, set GITLAB_READ_TOKEN."
        exit 3
      fi
    - |
      mcp-verdict gate reports/report.json --baseline baseline.json --optional-baseline --format human \
        --out reports/gate.json --also junit-xml=reports/gate.xml
  retry:
    max: 2
    exit_codes: 3
  artifacts:
    when: always
    paths: [reports/]
    reports:
      junit: reports/gate.xml
