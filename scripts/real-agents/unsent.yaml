# The model's first reply calls look and put, and each later one calls put. Only the first reply counts.
schemaVersion: "3"
defaults: { iterations: 1 }
cases:
  - prompt: "[[look]]"
    execute: false
    assertions: [{ type: toolNeverCalled, toolName: put }]
