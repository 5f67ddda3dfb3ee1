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
