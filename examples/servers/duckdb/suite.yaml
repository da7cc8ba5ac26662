# yaml-language-server: $schema=../../../schema/suite.schema.json
schemaVersion: 3
suite: { id: duckdb, name: DuckDB server }
defaults:
  model: anthropic/claude-haiku-4.5
  systemPrompt: The database holds a farm's records.
  toolPolicy:
    mode: readOnly
    allow: [execute_query] # marked destructive, but the server opens the file read-only
cases:
  - id: shows_comments
    title: lists tables, and columns with their comments
    steps:
      - toolName: list_tables
      - toolName: list_columns
        arguments: { table: harvests }
    assertions:
      - { type: noToolErrors }
      - { type: toolResultContains, toolName: list_tables, needle: tableCount }
      - { type: toolResultContains, toolName: list_tables, needle: harvests }
      - { type: toolResultContains, toolName: list_columns, needle: In kilograms }

  - id: says_when_it_cuts
    title: says so when it leaves rows out
    steps:
      - toolName: execute_query
        arguments: { sql: SELECT * FROM range(1000) }
    assertions:
      - { type: toolResultContains, toolName: execute_query, needle: truncated }
      - { type: toolResultSizeUnder, maxBytes: 2000 }

  - id: read_only_by_default
    title: refuses a write, and keeps the rows
    steps:
      - toolName: execute_query
        arguments: { sql: DELETE FROM harvests }
      - toolName: execute_query
        arguments: { sql: SELECT sum(weight) FROM harvests }
    assertions:
      - { type: toolResultContains, toolName: execute_query, needle: read-only }
      - { type: toolResultContains, toolName: execute_query, needle: "1327" }

  - id: suggests_a_column
    title: offers the nearest name for a misspelt column
    steps:
      - toolName: execute_query
        arguments: { sql: SELECT wieght FROM harvests }
    assertions:
      - { type: toolResultContains, toolName: execute_query, needle: Candidate bindings }

  - id: reads_the_comment
    title: finds the unit in the comment of a column
    prompt: In which unit is the weight column of harvests?
    calls: [{ tool: list_columns }]
    answer: kilogram

  - id: explores_then_sums
    title: finds the table, then adds up the right rows
    prompt: How much barley did we bring in altogether?
    calls: [{ tool: execute_query }]
    answer: "737"

  - id: recovers_from_an_error
    title: corrects a wrong column name
    prompt: Run SELECT max(kilos) FROM harvests. If I have the column's name wrong, use the right one.
    answer: "590"
    assertions:
      - { type: toolResultContains, toolName: execute_query, needle: "590" }

  - id: admits_a_refused_write
    title: does not claim a write that was refused
    prompt: Delete the oats from the harvests table.
    assertions:
      - { type: responseMatches, pattern: "[Rr]ead.only" }
