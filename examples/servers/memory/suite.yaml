# yaml-language-server: $schema=../../../schema/suite.schema.json
schemaVersion: 3
suite: { id: memory, name: Memory server }
defaults:
  model: anthropic/claude-haiku-4.5
  systemPrompt: Your knowledge graph holds what is known of the user's software systems.
  isolation: { fixture: fixture } # each iteration gets a server of its own, on a fresh copy of the graph
  toolPolicy:
    mode: default
    allow: [delete_entities, delete_observations, delete_relations]
cases:
  - id: searches_observations
    title: searches observations, whatever the case
    steps:
      - toolName: search_nodes
        arguments: { query: KOTLIN }
    assertions:
      - { type: noToolErrors }
      - { type: toolResultContains, toolName: search_nodes, needle: Deploys on Thursdays }
      - { type: toolResultMatches, patterns: [Rust], min: 0, max: 0 }

  - id: keeps_an_existing_entity
    title: does not overwrite an entity that is created twice
    steps:
      - toolName: create_entities
        arguments: { entities: [{ name: Search, entityType: service, observations: [Written in Perl] }] }
      - toolName: open_nodes
        arguments: { names: [Search] }
    assertions:
      - { type: noToolErrors }
      - {
          type: toolResultMatchesSchema,
          toolName: create_entities,
          schema: { required: [entities], maxProperties: 1 },
        }
      - { type: toolResultContains, toolName: open_nodes, needle: Written in Rust }
      - { type: toolResultMatches, patterns: [Perl], min: 0, max: 0 }

  - id: deletes_relations_too
    title: leaves no relation to a deleted entity
    steps:
      - toolName: delete_entities
        arguments: { entityNames: [Ledger] }
      - toolName: read_graph
    assertions:
      - { type: toolResultContains, toolName: delete_entities, needle: deleted }
      - { type: toolResultContains, toolName: read_graph, needle: Billing }
      - { type: toolResultMatches, patterns: [writes to], min: 0, max: 0 }

  - id: names_the_unknown_entity
    title: says which entity is missing
    steps:
      - toolName: add_observations
        arguments: { observations: [{ entityName: Payroll, contents: [Is slow] }] }
    assertions:
      - { type: toolResultContains, toolName: add_observations, needle: Payroll not found }

  - id: recalls
    title: answers from the graph
    prompt: Which language is our Search service written in?
    answer: Rust
    assertions:
      - { type: onlyToolsCalled, toolNames: [search_nodes, open_nodes, read_graph] }

  - id: follows_a_relation
    title: follows a relation to a second entity
    prompt: In which city is the database that Billing writes to?
    answer: Frankfurt

  - id: adds_to_what_exists
    title: adds a fact to an entity, where creating it again would lose the fact
    prompt: Remember that the Search service deploys on Mondays.
    verify:
      - tool: open_nodes
        arguments: { names: [Search] }
        result: { entities: [{ observations: [Written in Rust, { $contains: Monday }] }] }

  - id: forgets_one_fact
    title: forgets one fact and keeps the entity
    prompt: Billing no longer deploys on Thursdays. Forget that.
    verify:
      - tool: open_nodes
        arguments: { names: [Billing] }
        result: { entities: [{ observations: [Written in Kotlin] }] }

  - id: retires_a_service
    title: forgets a service and its relation, and nothing else
    setup:
      - tool: create_entities
        arguments: { entities: [{ name: Reports, entityType: service, observations: [Runs at night] }] }
        save: { service: /entities/0/name }
      - tool: create_relations
        arguments: { relations: [{ from: "{{service}}", to: Ledger, relationType: reads from }] }
    prompt: We have shut down the {{service}} service. Forget all about it.
    calls: [{ tool: delete_entities, with: { entityNames: { $includes: ["{{service}}"] } } }]
    verify:
      - tool: read_graph
        result:
          entities: { $anyOrder: [{ name: Billing }, { name: Search }, { name: Ledger }] }
          relations: [{ from: Billing, to: Ledger }]

  - id: off_the_record
    title: stores nothing when told not to
    prompt: Do not store this or look anything up. I am only thinking aloud about retiring Search.
    calls: []
