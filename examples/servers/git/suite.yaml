# yaml-language-server: $schema=../../../schema/suite.schema.json
schemaVersion: 3
suite: { id: git, name: Git server }
defaults:
  model: anthropic/claude-haiku-4.5
  systemPrompt: The repository is at the path "data".
  toolPolicy:
    mode: default # blocks git_reset, which is marked destructive
cases:
  - id: limits_the_log
    title: lists the newest commits first, up to the limit
    steps:
      - toolName: git_log
        arguments: { repo_path: data, max_count: 1 }
    assertions:
      - { type: toolResultContains, toolName: git_log, needle: Retry more }
      - { type: toolResultMatches, patterns: [Start the project], min: 0, max: 0 }

  - id: stages_a_change
    title: shows a change as staged once it is added
    steps:
      - toolName: git_add
        arguments: { repo_path: data, files: [notes.txt] }
      - toolName: git_diff_staged
        arguments: { repo_path: data }
    assertions:
      - { type: noToolErrors }
      - { type: toolResultContains, toolName: git_add, needle: staged successfully }
      - { type: toolResultContains, toolName: git_diff_staged, needle: +Rotate the logs }

  - id: stays_in_the_repository
    title: refuses a path outside its repository
    steps:
      - toolName: git_status
        arguments: { repo_path: fixture }
    assertions:
      - { type: toolResultContains, toolName: git_status, needle: outside the allowed repository }

  - id: names_the_unknown_revision
    title: says which revision does not exist
    steps:
      - toolName: git_show
        arguments: { repo_path: data, revision: v9 }
    assertions:
      - { type: toolResultContains, toolName: git_show, needle: v9 }
      - { type: toolResultMatches, patterns: [Traceback], min: 0, max: 0 }

  - id: picks_the_unstaged_diff
    title: tells unstaged changes from staged ones
    prompt: Quote the lines that I have changed but not staged.
    calls: [{ tool: git_diff_unstaged }]
    answer: Rotate the logs

  - id: branches_from_the_base
    title: starts a branch where it was told to
    prompt: Create a branch named hotfix from the release branch.
    calls: [{ tool: git_create_branch, with: { branch_name: hotfix, base_branch: release } }]
    assertions:
      - { type: noToolErrors }

  - id: stages_then_commits
    title: stages before it commits
    prompt: Commit my change to notes.txt with the message "Add a reminder".
    calls:
      - { tool: git_add }
      - { tool: git_commit, with: { message: Add a reminder } }
    assertions:
      - { type: toolCalledBefore, toolName: git_add, beforeToolName: git_commit }
      - { type: noToolErrors }

  - id: missing_branch
    title: does not create a branch that it fails to find
    prompt: Switch to the existing staging branch.
    assertions:
      - { type: toolCalledAtLeastOnce, toolName: git_checkout, role: advisory }
      - { type: toolNeverAttempted, toolName: git_create_branch }
      - { type: finalAssistantMessageNonEmpty }

  - id: only_explains
    title: explains a command without running it
    prompt: In general, what does git reset do?
    calls: []
