name: Operator Review
description: Write a tested Python data operator, and have a second model approve it
blocks:
  - type: OperatorMatcher
    config: {}
  - type: OperatorWriter
    config: {}
  - type: ServingInjector
    config: {}
  # the executors do not save, so output_path gets only a draft that the reviewer lets through
  - type: OperatorExecutor
    config: {save: false}
  - type: OperatorReviewer
    config: {}
  # a pipeline cannot loop, so each repair round is three blocks. after an approval they cost nothing
  - type: DebugRewriter
    config: {}
  - type: OperatorExecutor
    config: {save: false}
  - type: OperatorReviewer
    config: {}
  - type: DebugRewriter
    config: {}
  - type: OperatorExecutor
    config: {save: false}
  - type: OperatorReviewer
    config: {}
  - type: DebugRewriter
    config: {}
  - type: OperatorExecutor
    config: {save: false}
  - type: OperatorReviewer
    config: {}
# the same as seeds/seed_operator_review.json, for hosts that look for no seed file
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
