name: Operator Lookup
description: Write a tested operator that looks values up in a side table
blocks:
  - type: OperatorMatcher
    config: {}
  - type: OperatorWriter
    config: {}
  - type: ServingInjector
    config: {}
  - type: OperatorExecutor
    config: {}
  # a pipeline cannot loop, so each repair round is a pair. after a success they cost nothing
  - type: DebugRewriter
    config: {}
  - type: OperatorExecutor
    config: {}
  - type: DebugRewriter
    config: {}
  - type: OperatorExecutor
    config: {}
  - type: DebugRewriter
    config: {}
  - type: OperatorExecutor
    config: {}
# the same as seeds/seed_operator_lookup.json, for hosts that look for no seed file
example_seed:
  - repetitions: 1
    metadata:
      target: "Add country: the name that the table countries has for code. Null when it has none."
      samples:
        - {"id": 1, "code": "DE"}
        - {"id": 2, "code": "JP"}
        - {"id": 3, "code": "XX"}
        - {"id": 4, "code": "BR"}
      tables:
        countries:
          - {"code": "BR", "name": "Brazil"}
          - {"code": "DE", "name": "Germany"}
          - {"code": "JP", "name": "Japan"}
      examples:
        - {"input": {"code": "JP"}, "output": {"country": "Japan"}}
        - {"input": {"code": "XX"}, "output": {"country": null}}
