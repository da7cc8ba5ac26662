# Each prompt is a program for Codex. Its failed call must fail the case, or leave open the check that it would fail.
schemaVersion: "3"
defaults: { iterations: 1 }
cases:
  - title: computed name
    prompt: '[[const name = "lost"; await tools[name]({})]]'
    calls: []
  - title: swallowed
    prompt: "[[try { await tools.mcp__jars__lost({}) } catch {}]]"
    calls: []
  - title: no matter
    prompt: "[[try { await tools.mcp__jars__lost({}) } catch {}; await tools.mcp__jars__look({})]]"
    assertions: [{ type: toolCalledAtLeastOnce, toolName: look }]
