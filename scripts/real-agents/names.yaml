schemaVersion: "3"
defaults:
  iterations: 1
cases:
  - title: reaches tools that are named like the agent's own
    prompt: "[[read_file; bash; exec_command; ask_user]]"
    answer: { $matches: "one.*two.*three.*four" }
