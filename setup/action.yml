name: Set up mcp-verdict
description: Put the mcp-verdict command on the PATH of the job's later steps.

inputs:
  cache:
    description: Whether the built command is kept in the repository's Actions cache. With `false`, every job builds it.
    default: "true"

runs:
  using: composite
  steps:
    - id: locate
      name: Find the cache key
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../action/install.sh" locate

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
      run: bash "$GITHUB_ACTION_PATH/../action/install.sh" install

    # Not in a post step: that is skipped when the job fails, and would save what the server under test has changed.
    - name: Cache mcp-verdict
      if: inputs.cache == 'true' && steps.install.outputs.built == 'true'
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.locate.outputs.folder }}
        key: ${{ steps.locate.outputs.new-key }}
