schemaVersion: 3
defaults:
  model: ollama/small
  iterations: 1
cases:
  - title: picks the right tool
    each: requests.csv
    prompt: "{{request}}"
    execute: false
    passThreshold: 0.9
    calls: [{ tool: "{{tool}}" }]
