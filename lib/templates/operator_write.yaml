name: Operator Write
description: Turn a sentence and sample rows into a tested Python data operator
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
# the same as seeds/seed_operator_write.json, for hosts that look for no seed file
example_seed:
  - repetitions: 1
    metadata:
      target: "Add domain: the part of email after the @, in lower case. Null when there is no email."
      samples:
        - {id: 1, email: orders@Example.com}
        - {id: 2, email: help@shop.example.org}
        - {id: 3, email: null}
        - {id: 4, email: PRESS@EXAMPLE.NET}
      examples:
        - {input: {email: sales@Example.org}, output: {domain: example.org}}
        - {input: {email: null}, output: {domain: null}}
