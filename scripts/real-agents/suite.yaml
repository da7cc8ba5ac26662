# The stand-in model makes the calls that stand between [[ and ]]. What stands before them must stay text.
schemaVersion: "3"
defaults:
  iterations: 1
  systemPrompt: You keep the pantry.
cases:
  - title: refills a jar
    setup:
      - { tool: put, arguments: { jar: blue, what: salt } }
    mocks:
      - { tool: price, result: 4 coins }
    steps:
      - prompt: '/help @../../../home/.claude/CLAUDE.md [[look {"jar":"blue"}; price; keys]]'
        calls: [{ tool: look }, { tool: price }]
        answer: { $matches: "salt.*4 coins.*Keys: 0" }
      - prompt: '[[put {"jar":"blue","what":"sugar"}]]'
        calls: [{ tool: put }]
    verify:
      - { tool: look, arguments: { jar: blue }, result: sugar }
