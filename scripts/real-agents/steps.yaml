# Calls joined by & come in one reply, which is one step. The second case and the last must fail.
schemaVersion: "3"
defaults: { iterations: 1 }
cases:
  - title: together
    prompt: "[[look & price & keys]]"
    maxSteps: 2
    calls: [{ tool: look }, { tool: price }, { tool: keys }]
    answer: { $matches: Results }
  - title: one by one
    prompt: "[[look; price; keys]]"
    maxSteps: 2
    assertions: [{ type: toolCalledAtLeastOnce, toolName: keys }]
  - title: in turn
    prompt: "[[look; price; keys]]"
    maxSteps: 4
    answer: { $matches: Results }
  - title: unknown name
    prompt: "[[nosuch]]"
    calls: []
