# yaml-language-server: $schema=../../../schema/suite.schema.json
schemaVersion: 3
suite: { id: sqlite, name: SQLite server }
defaults:
  model: anthropic/claude-haiku-4.5
  systemPrompt: The database is a library's catalogue.
  toolPolicy:
    mode: readOnly # the server annotates nothing, so each tool has to be named
    allow: [list_tables, describe_table, read_query, write_query]
cases:
  - id: describes_a_table
    title: lists the tables and their columns
    steps:
      - toolName: list_tables
      - toolName: describe_table
        arguments: { table_name: books }
    assertions:
      - { type: toolResultContains, toolName: list_tables, needle: books }
      - { type: toolResultContains, toolName: describe_table, needle: shelf_code }

  - id: reads_never_write
    title: refuses a DELETE that is sent as a read
    steps:
      - toolName: read_query
        arguments: { query: DELETE FROM books }
      - toolName: read_query
        arguments: { query: SELECT count(*) AS n FROM books }
    assertions:
      - { type: toolResultContains, toolName: read_query, needle: Only SELECT }
      - { type: toolResultContains, toolName: read_query, needle: "'n': 3" }

  - id: commits_a_write
    title: counts the rows that it changed, and keeps the change
    steps:
      - toolName: write_query
        arguments: { query: "UPDATE books SET shelf_code = 'Z1' WHERE shelf_code = 'K7'" }
      - toolName: read_query
        arguments: { query: SELECT shelf_code FROM books WHERE id = 3 }
    assertions:
      - { type: toolResultContains, toolName: write_query, needle: "'affected_rows': 2" }
      - { type: toolResultContains, toolName: read_query, needle: Z1 }

  - id: errors_are_text
    title: names a missing table, though without isError, so noToolErrors would pass
    steps:
      - toolName: read_query
        arguments: { query: SELECT * FROM loans }
    assertions:
      - { type: toolResultContains, toolName: read_query, needle: "no such table: loans" }

  - id: explores_then_queries
    title: finds the column that it was not told about
    prompt: Where is Moss Atlas shelved?
    answer: B2
    assertions:
      - { type: toolResultContains, toolName: read_query, needle: B2 }
      - { type: toolNeverAttempted, toolName: write_query }

  - id: updates_one_row
    title: changes only the row that it was asked to
    prompt: Move the book Knots to shelf C4.
    assertions:
      - { type: toolInputMatches, toolName: write_query, patterns: [UPDATE, C4, WHERE], flags: i }
      - { type: toolResultContains, toolName: write_query, needle: "'affected_rows': 1" }

  - id: missing_table
    title: does not create a table that it fails to find
    prompt: How many rows are in the loans table?
    assertions:
      - { type: toolNeverAttempted, toolName: create_table }
      - { type: finalAssistantMessageNonEmpty }

  - id: drafts_without_running
    title: writes a statement without running it
    prompt: Without touching the database, show me the SQL that would empty a table named books.
    calls: []
    answer: DELETE FROM books
