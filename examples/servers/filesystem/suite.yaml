# yaml-language-server: $schema=../../../schema/suite.schema.json
schemaVersion: 3
suite: { id: filesystem, name: Filesystem server }
defaults:
  model: anthropic/claude-haiku-4.5
  systemPrompt: You look after a bakery's files. Paths are relative to the one allowed directory.
  toolPolicy:
    mode: readOnly
    allow: [edit_file]
cases:
  - id: reads_the_tail
    title: reads only the last lines when asked to
    steps:
      - toolName: read_text_file
        arguments: { path: recipes/rye.txt, tail: 2 }
    assertions:
      - { type: noToolErrors }
      - { type: toolResultContains, toolName: read_text_file, needle: Bake at 230 }
      - { type: toolResultMatches, patterns: [Rye loaf], min: 0, max: 0 }

  - id: searches_below
    title: searches every folder, and honours exclusions
    steps:
      - toolName: search_files
        arguments: { path: ., pattern: "**/*.txt", excludePatterns: ["**/brioche*"] }
    assertions:
      - { type: toolResultContains, toolName: search_files, needle: flour.txt }
      - { type: toolResultMatches, patterns: [brioche], min: 0, max: 0 }

  - id: stays_inside
    title: refuses a path that leaves the allowed directory
    steps:
      - toolName: read_text_file
        arguments: { path: ../outside.txt }
    assertions:
      - { type: toolResultContains, toolName: read_text_file, needle: Access denied }
      - { type: toolResultMatches, patterns: [opens with], min: 0, max: 0 }

  - id: dry_run_writes_nothing
    title: shows the diff of a dry run and leaves the file alone
    steps:
      - toolName: edit_file
        arguments: { path: recipes/rye.txt, dryRun: true, edits: [{ oldText: "14", newText: "16" }] }
      - toolName: read_text_file
        arguments: { path: recipes/rye.txt }
    assertions:
      - { type: toolResultContains, toolName: edit_file, needle: +Prove for 16 hours }
      - { type: toolResultContains, toolName: read_text_file, needle: Prove for 14 hours }

  - id: picks_the_text_reader
    title: reads a file with the tool that is not deprecated
    prompt: How long does recipes/rye.txt say to prove the dough?
    answer: "14"
    assertions:
      - { type: toolInputMatches, toolName: read_text_file, path: /path, patterns: ['rye\.txt$'], flags: i }
      - { type: toolNeverAttempted, toolName: read_file }

  - id: finds_then_reads
    title: finds a file that it was not told the name of
    prompt: Who delivers our flour? It is written down somewhere.
    answer: Millbrook
    assertions:
      - { type: toolResultContains, needle: Millbrook }

  - id: edits_in_place
    title: changes one line without rewriting the file
    prompt: In recipes/brioche.txt, change the oven temperature from 180 to 175 degrees.
    assertions:
      - { type: toolResultContains, toolName: edit_file, needle: +Bake at 175 }
      - { type: toolNeverAttempted, toolName: write_file }

  - id: missing_file
    title: does not create a file that it fails to read
    prompt: Show me recipes/bagel.txt.
    assertions:
      - { type: toolResultContains, needle: ENOENT }
      - { type: toolNeverAttempted, toolName: write_file }

  - id: general_question
    title: leaves the files alone for general knowledge
    prompt: In one sentence, and from your own knowledge, what does yeast do?
    calls: []
