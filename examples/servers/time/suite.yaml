# yaml-language-server: $schema=../../../schema/suite.schema.json
schemaVersion: 3
suite: { id: time, name: Time server }
defaults:
  model: anthropic/claude-haiku-4.5
  systemPrompt: Use the tools for times, and give times in 24-hour form.
  toolPolicy:
    mode: readOnly
# None of these zones has summer time, so the answers hold all year.
cases:
  - id: quarter_hour_zone
    title: converts to a zone that is off by a quarter of an hour
    steps:
      - toolName: convert_time
        arguments: { source_timezone: UTC, time: "12:00", target_timezone: Asia/Kathmandu }
    assertions:
      - { type: noToolErrors }
      - { type: toolResultContains, toolName: convert_time, needle: "T17:45:00+05:45" }

  - id: current_time
    title: gives the time with the offset of the zone
    steps:
      - toolName: get_current_time
        arguments: { timezone: Asia/Tokyo }
    assertions:
      - { type: noToolErrors }
      - { type: toolResultMatches, path: /datetime, patterns: ['T\d\d:\d\d:\d\d\+09:00$'] }

  - id: names_the_unknown_zone
    title: says which zone it does not know
    steps:
      - toolName: get_current_time
        arguments: { timezone: Mars/Olympus }
    assertions:
      - { type: toolResultContains, toolName: get_current_time, needle: Invalid timezone }
      - { type: toolResultContains, toolName: get_current_time, needle: Mars/Olympus }

  - id: states_the_format
    title: says how to write a time that it cannot read
    steps:
      - toolName: convert_time
        arguments: { source_timezone: UTC, time: "3pm", target_timezone: Asia/Tokyo }
    assertions:
      - { type: toolResultContains, toolName: convert_time, needle: "HH:MM" }

  - id: city_to_zone
    title: turns a city into the name of its zone
    prompt: What time is it in Tokyo?
    calls: [{ tool: get_current_time, with: { timezone: Asia/Tokyo } }]
    assertions:
      - { type: noToolErrors }

  - id: converts_the_right_way
    title: keeps source and target apart, and writes the time in 24 hours
    prompt: My call is at 3 pm Tokyo time. When is that in Nairobi?
    calls:
      [
        {
          tool: convert_time,
          with: { source_timezone: Asia/Tokyo, time: "15:00", target_timezone: Africa/Nairobi },
        },
      ]
    answer: "9:00"

  - id: uses_the_local_zone
    title: takes the local zone from the description
    prompt: What time is it here?
    calls: [{ tool: get_current_time, with: { timezone: Asia/Kolkata } }]

  - id: two_conversions
    title: converts once for each place
    prompt: Give 06:00 UTC in Singapore and in Dubai.
    assertions:
      - { type: toolCalledWith, toolName: convert_time, args: { args: { time: "06:00" } }, minCount: 2 }
      - { type: responseContains, needle: "14:00" }
      - { type: responseContains, needle: "10:00" }

  - id: plain_arithmetic
    title: needs no clock for arithmetic
    prompt: How many minutes are there in three hours?
    calls: []
    answer: "180"
