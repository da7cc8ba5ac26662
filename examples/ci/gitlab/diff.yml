# Fails when a deploy changes the server's tools, resources or prompts, descriptions included.
# To check before deploying, commit the snapshot and keep only the diff.
# Variables: MCP_URL. Masked variables: MCP_TOKEN, if the server needs one.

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

deploy:
  extends: .mcp-verdict
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: deploy
  script:
    - mcp-verdict server export --url "$MCP_URL" --access-token "$MCP_TOKEN" --out reports/before.json
    - ./deploy.sh # yours; it must return only when the new version is serving
    - |
      mcp-verdict server diff --url "$MCP_URL" --access-token "$MCP_TOKEN" \
        --baseline reports/before.json --fail-on any --reporter junit-xml --out reports/diff.json > reports/diff.xml
  artifacts:
    when: always
    paths: [reports/]
    reports:
      junit: reports/diff.xml
