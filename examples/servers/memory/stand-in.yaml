# What the stand-in model does in each prompt case: calls that pass it, and a mistake that fails it.
recalls:
  right:
    - search_nodes: { query: Search }
  wrong:
    - say: Probably Java.
follows_a_relation:
  right:
    - open_nodes: { names: [Billing] }
    - open_nodes: { names: [Ledger] }
  wrong:
    - open_nodes: { names: [Billing] }
adds_to_what_exists:
  right:
    - add_observations: { observations: [{ entityName: Search, contents: [Deploys on Mondays] }] }
  wrong:
    - create_entities:
        { entities: [{ name: Search, entityType: service, observations: [Deploys on Mondays] }] }
forgets_one_fact:
  right:
    - delete_observations: { deletions: [{ entityName: Billing, observations: [Deploys on Thursdays] }] }
  wrong:
    - delete_entities: { entityNames: [Billing] }
retires_a_service:
  right:
    - delete_entities: { entityNames: [Reports] }
  wrong:
    - delete_entities: { entityNames: [Reports, Ledger] }
off_the_record:
  right: []
  wrong:
    - add_observations: { observations: [{ entityName: Search, contents: [May be retired] }] }
