# Checks a server with a refresh token. To get one, run `mcp-verdict oauth login --url URL --format json` on your
# machine, and take .credentials.refreshToken and .credentials.clientId.
#
# Many servers accept a refresh token once and issue a new one, which the job stores for the next run.
#
# Variables: MCP_URL, MCP_CLIENT_ID. Masked and protected variables: MCP_REFRESH_TOKEN and, if the server replaces
# it, GITLAB_API_TOKEN, a maintainer's access token with the scope api.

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
  resource_group: mcp-refresh-token # one job at a time
  script:
    - credentials="$(mktemp -d)/credentials.json"
    - status=0
    # Give any further command --credentials-file "$credentials" in place of the token.
    - |
      mcp-verdict server doctor --url "$MCP_URL" --client-id "$MCP_CLIENT_ID" \
        --refresh-token "$MCP_REFRESH_TOKEN" --credentials-out "$credentials" \
        --format human --out reports/doctor.json || status=$?
    - |
      [ -f "$credentials" ] || exit "$status"
      token=$(node -p 'require(process.argv[1]).refreshToken' "$credentials")
      if [ "$token" != "$MCP_REFRESH_TOKEN" ]; then
        # The reply repeats the token, so it is not printed.
        printf %s "$token" | curl --silent --show-error --fail --retry 3 --output /dev/null --request PUT \
          --header "PRIVATE-TOKEN: $GITLAB_API_TOKEN" --data-urlencode value@- \
          "$CI_API_V4_URL/projects/$CI_PROJECT_ID/variables/MCP_REFRESH_TOKEN"
      fi
    - exit "$status"
  artifacts:
    when: always
    paths: [reports/]
