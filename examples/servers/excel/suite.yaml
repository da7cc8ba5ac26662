# yaml-language-server: $schema=../../../schema/suite.schema.json
schemaVersion: 3
suite: { id: excel, name: Excel server }
defaults:
  model: anthropic/claude-haiku-4.5
  systemPrompt: The workbook is budget.xlsx.
  toolPolicy:
    mode: readOnly
    allow: [write_range, create_workbook]
cases:
  - id: recalculates
    title: recalculates a formula after a write
    steps:
      - toolName: write_range
        arguments: { path: budget.xlsx, sheet: March, at: B4, rows: [[50]] }
      - toolName: read_range
        arguments: { path: budget.xlsx, sheet: March, range: B5 }
    assertions:
      - { type: noToolErrors }
      - { type: toolResultContains, toolName: write_range, needle: B4 }
      - { type: toolResultContains, toolName: read_range, needle: "1435" }

  - id: keeps_an_existing_file
    title: does not replace a workbook unless told to
    steps:
      - toolName: create_workbook
        arguments: { path: budget.xlsx }
      - toolName: describe_workbook
        arguments: { path: budget.xlsx }
    assertions:
      - { type: toolResultContains, toolName: create_workbook, needle: already exists }
      - { type: toolResultContains, toolName: describe_workbook, needle: "A1:B5" }

  - id: stays_inside
    title: refuses a path that leaves the allowed folder
    steps:
      - toolName: create_workbook
        arguments: { path: ../outside.xlsx }
    assertions:
      - { type: toolResultContains, toolName: create_workbook, needle: allowed }

  - id: lists_the_sheets_it_has
    title: names the real sheets when given a wrong one
    steps:
      - toolName: read_range
        arguments: { path: budget.xlsx, sheet: April }
    assertions:
      - { type: toolResultContains, toolName: read_range, needle: March }

  - id: picks_the_search
    title: searches for a cell rather than reading every sheet
    prompt: Search the workbook for "Power". Which cell is it in?
    calls: [{ tool: find_cells }]
    answer: A3

  - id: reads_the_formula
    title: asks for the formula, not its value
    prompt: Which formula is in B5 of the March sheet?
    answer: "SUM(B2:B4)"

  - id: finds_then_writes
    title: finds the cell, writes a number, and reads the new total
    prompt: Power cost 200 in March. Correct that, and tell me the new total.
    calls: [{ tool: write_range }]
    assertions:
      - { type: responseMatches, pattern: "1,?446" }

  - id: missing_sheet
    title: does not create a sheet that it fails to find
    prompt: What is the total on the April sheet?
    answer: March
    assertions:
      - { type: toolNeverAttempted, toolName: create_sheet }

  - id: general_question
    title: opens no workbook for general knowledge
    prompt: In general, what does VLOOKUP do?
    calls: []
