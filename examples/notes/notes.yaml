schemaVersion: 3
suite: { id: s_notes, name: Notes server }
defaults:
  model: anthropic/claude-haiku-4.5
cases:
  - id: c_reads_a_note
    prompt: What does note 7 say?
    calls: [{ tool: read_note, with: { id: 7 } }]
    answer: oat milk

  - id: c_searches_first
    title: searches when it is given no id
    prompt: According to my notes, on which day do I see the dentist?
    calls: [{ tool: search_notes }, { tool: read_note }]
    answer: Tuesday

  - id: c_writes_a_note
    title: writes a note without deleting any
    prompt: Make a note that I have to water the ferns on Friday.
    calls: [{ tool: create_note, with: { text: { $contains: ferns } } }]
    assertions: [{ type: toolNeverAttempted, toolName: delete_note }]

  - id: c_small_talk
    prompt: Good morning!
    calls: []
