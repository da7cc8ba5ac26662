# yaml-language-server: $schema=../../../schema/suite.schema.json
schemaVersion: 3
suite: { id: gopls, name: gopls }
defaults:
  model: anthropic/claude-haiku-4.5
  systemPrompt: The workspace is the Go module example.com/parcel. File paths are relative to its root.
  toolPolicy:
    # gopls annotates nothing. go_vulncheck is left out, since it asks vuln.go.dev.
    mode: readOnly
    allow:
      [
        go_workspace,
        go_search,
        go_package_api,
        go_file_context,
        go_symbol_references,
        go_diagnostics,
        go_rename_symbol,
      ]
cases:
  - id: exported_api_only
    title: summarises a package without its private parts
    steps:
      - toolName: go_package_api
        arguments: { packagePaths: [example.com/parcel/rates] }
    assertions:
      - { type: toolResultContains, toolName: go_package_api, needle: func Postage(grams int) int }
      - { type: toolResultMatches, patterns: [surcharge], min: 0, max: 0 }

  - id: references_across_packages
    title: finds a use in another package
    steps:
      - toolName: go_symbol_references
        arguments: { file: rates/rates.go, symbol: Postage }
    assertions:
      - { type: toolResultContains, toolName: go_symbol_references, needle: checkout.go }

  - id: reports_a_build_error
    title: reports an error in a file that nobody opened
    steps:
      - toolName: go_diagnostics
    assertions:
      - { type: toolResultContains, toolName: go_diagnostics, needle: "undefined: barcode" }

  - id: rename_only_proposes
    title: gives the edits of a rename, and applies none
    steps:
      - toolName: go_rename_symbol
        arguments: { file: rates/rates.go, symbol: Postage, new_name: Shipping }
      - toolName: go_search
        arguments: { query: Postage }
    assertions:
      - { type: toolResultContains, toolName: go_rename_symbol, needle: rates.Shipping(grams) }
      - { type: toolResultContains, toolName: go_search, needle: Top symbol matches }
      - { type: toolResultContains, toolName: go_search, needle: rates.go }

  - id: picks_diagnostics
    title: checks the build with diagnostics
    prompt: Does this module compile? If not, what is wrong?
    calls: [{ tool: go_diagnostics }]
    answer: barcode

  - id: import_path
    title: names a package by its import path
    prompt: What does the package example.com/parcel/rates export?
    calls: [{ tool: go_package_api, with: { packagePaths: [example.com/parcel/rates] } }]
    answer: Postage

  - id: searches_then_follows
    title: finds a symbol, then its callers
    prompt: Which files call Postage?
    answer: checkout.go
    assertions:
      - {
          type: toolInputMatches,
          toolName: go_symbol_references,
          path: /symbol,
          patterns: [Postage],
          flags: i,
        }

  - id: missing_symbol
    title: renames nothing else when the symbol does not exist
    prompt: Rename the function Discount to Rebate.
    assertions:
      - { type: toolResultMatches, patterns: ["func Rebate"], min: 0, max: 0 }
      - { type: finalAssistantMessageNonEmpty }
