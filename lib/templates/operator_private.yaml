name: Operator Private
description: Write a tested operator without showing the model any value of the rows
blocks:
  - type: OperatorMatcher
    config: {}
  - type: OperatorWriter
    # this holds for every block that follows
    config: {private: true}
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
# the same as seeds/seed_operator_private.json, for hosts that look for no seed file
example_seed:
  - repetitions: 1
    metadata:
      target: "Add domain: the part of email after the @, in lower case. Null when there is no email."
      samples:
        - {"id": 1, "email": "payroll@Clinic.example"}
        - {"id": 2, "email": "ward7@hospice.example"}
        - {"id": 3, "email": null}
        - {"id": 4, "email": "CLAIMS@INSURER.EXAMPLE"}
      examples:
        - {"input": {"email": "sales@Example.org"}, "output": {"domain": "example.org"}}
        - {"input": {"email": null}, "output": {"domain": null}}
