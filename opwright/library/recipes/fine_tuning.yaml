# Each row is a chat in OpenAI's, ShareGPT's or Alpaca's format, or a prompt and a reply as in Dolly.
version: 1
target: Chats for fine-tuning, with contacts and secrets masked and no duplicates, split into train and validation
steps:
  - use: convert_chat
  # only the messages are masked, so the other fields go
  - use: pick_fields
    set: {keys: [messages]}
  # for chats that call tools, add tools to those keys, and mask their definitions too:
  # - use: mask_secrets
  #   set: {input_key: tools}
  # - use: mask_contacts
  #   set: {input_key: tools, count_key: masked}
  # a chat in which nobody asks, or nobody answers, is set aside
  - use: validate_schema
    set:
      schema:
        properties:
          messages:
            items:
              properties:
                role: {enum: [system, developer, user, assistant, tool]}
            allOf:
              - contains:
                  properties: {role: {const: user}}
              - contains:
                  properties: {role: {const: assistant}}
  - use: drop_empty
    set: {input_key: "messages[role=assistant].content"}
  # to leave out what overlaps your test set, add:
  # - use: drop_test_overlap
  #   set: {input_key: "messages[role=user].content"}
  #   files: {references: test.jsonl}
  - use: mask_secrets
    set: {input_key: "messages[].content"}
  - use: mask_contacts
    set: {input_key: "messages[].content", count_key: masked}
  - use: dedup_similar
    set: {input_key: "messages[].content", threshold: 0.9}
  - use: count_tokens
    set: {input_key: "messages[].content"}
  - use: keep_in_range
    set: {input_key: token_count, minimum: 1, maximum: 8000}
  - use: assign_split
    set: {by: messages}
