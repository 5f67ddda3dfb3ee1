name: Operator Questions
description: Write a tested operator, then ask about the kinds of row that no example speaks for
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
  # the executors look at the first 2,000 rows, and this block at all of them
  - type: RowReviewer
    config: {}
# the same as seeds/seed_operator_questions.json, for hosts that look for no seed file
example_seed:
  - repetitions: 1
    metadata:
      target: "Put price as a number in amount."
      samples:
        - {"price": "12.50"}
        - {"price": "8.00"}
        - {"price": "103.99"}
        - {"price": "47.25"}
        - {"price": "1.299,00"}
        - {"price": "5.75"}
      examples:
        - {"input": {"price": "19.99"}, "output": {"amount": 19.99}}
