name: mcp-verdict
description: Run eval suites against an MCP server, publish the report, and gate a pull request against its base branch.
branding:
  icon: check-circle
  color: green

inputs:
  suites:
    description: Suite files or folders, one a line.
    default: .mcpjam/evals
  args:
    description: More flags for `mcp-verdict test`. Quotes group words; nothing is expanded.
    default: ""
  gate-args:
    description: Flags for `mcp-verdict gate`, such as `--min-pass-rate-percent 90`.
    default: ""
  baseline:
    description: >-
      Whether a pull request is held against the base branch's latest report: `optional` (if there is one that
      can be compared), `required` or `none`.
    default: optional
  name:
    description: The artifact's name, which also finds the baseline. By default it is made of the job's id and matrix values.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
  cache:
    description: Whether the built command is kept in the repository's Actions cache. With `false`, every job builds it.
    default: "true"
  github-token:
    description: "Reads the base branch's artifacts. It needs the permission `actions: read`."
    default: ${{ github.token }}

outputs:
  verdict:
    description: "`passed`, `failed`, or `notEstablished` when nothing can be said."
    value: ${{ steps.conclude.outputs.verdict }}
  exit-code:
    description: 0 passed, 1 failed, 2 bad input, 3 a missing or rejected credential, 4 set-up failed, 5 no verdict.
    value: ${{ steps.conclude.outputs.exit-code }}
  report:
    description: The path of the run's JSON report. Empty if the run did not start.
    value: ${{ steps.test.outputs.report }}
  folder:
    description: The folder that is uploaded. Each `*.xml` file in it is JUnit XML.
    value: ${{ steps.test.outputs.folder }}

runs:
  using: composite
  steps:
    - id: locate
      name: Find the cache key
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" locate

    - name: Restore mcp-verdict
      if: inputs.cache == 'true' && steps.locate.outputs.present != 'true'
      continue-on-error: true
      uses: actions/cache/restore@v5
      env:
        SEGMENT_DOWNLOAD_TIMEOUT_MINS: "1"
      with:
        path: ${{ steps.locate.outputs.folder }}
        key: ${{ steps.locate.outputs.key }}
        restore-keys: ${{ steps.locate.outputs.key }}-

    - id: install
      name: Install mcp-verdict
      shell: bash
      env:
        VERDICT_FOLDER: ${{ steps.locate.outputs.folder }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" install

    # Not in a post step: that is skipped when the job fails, and would save what the server under test has changed.
    - name: Cache mcp-verdict
      if: inputs.cache == 'true' && steps.install.outputs.built == 'true'
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.locate.outputs.folder }}
        key: ${{ steps.locate.outputs.new-key }}

    # This step and the next only note their exit code, so that the reports are published whatever it is.
    - id: test
      name: Run the suites
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        VERDICT_CLI: ${{ steps.install.outputs.cli }}
        VERDICT_SUITES: ${{ inputs.suites }}
        VERDICT_ARGS: ${{ inputs.args }}
        VERDICT_GATE_ARGS: ${{ inputs.gate-args }}
        VERDICT_BASELINE: ${{ inputs.baseline }}
        VERDICT_NAME: ${{ inputs.name }}
        VERDICT_MATRIX: ${{ toJSON(matrix) }}
      run: exec node "$GITHUB_ACTION_PATH/action/test.mjs"

    # Only this step has the token, so the server under test never sees it.
    - id: gate
      name: Gate the run
      if: steps.test.outputs.code == '0' || steps.test.outputs.code == '1'
      shell: bash
      env:
        VERDICT_CLI: ${{ steps.install.outputs.cli }}
        VERDICT_CODE: ${{ steps.test.outputs.code }}
        VERDICT_FOLDER: ${{ steps.test.outputs.folder }}
        VERDICT_NAME: ${{ steps.test.outputs.name }}
        VERDICT_GATE_ARGS: ${{ inputs.gate-args }}
        VERDICT_BASELINE: ${{ inputs.baseline }}
        VERDICT_BASE_REF: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}
        VERDICT_TOKEN: ${{ inputs.github-token }}
      run: exec node "$GITHUB_ACTION_PATH/action/gate.mjs"

    - id: upload
      name: Upload the reports
      if: always() && steps.test.outputs.folder != ''
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.test.outputs.name }}
        path: ${{ steps.test.outputs.folder }}
        if-no-files-found: error

    - id: conclude
      name: State the verdict
      if: always()
      shell: bash
      env:
        VERDICT_INSTALL: ${{ steps.install.outcome }}
        VERDICT_TEST: ${{ toJSON(steps.test.outputs) }}
        VERDICT_GATE: ${{ toJSON(steps.gate.outputs) }}
        VERDICT_UPLOAD: ${{ steps.upload.outcome }}
      run: exec node "$GITHUB_ACTION_PATH/action/conclude.mjs"
