# Needs the extra `web`. Each row has a page in `html`. If yours have `text` instead, delete the
# first and the last step.
version: 1
target: English text for pretraining from web pages, in the manner of FineWeb
steps:
  - use: extract_main_text
  - use: detect_language
  - use: keep_by_value
    set: {input_key: language, values: [en]}
  - use: keep_in_range
    set: {input_key: language_score, minimum: 0.65, maximum: 1}
  - use: keep_gopher_repetition
  - use: keep_gopher_quality
  - use: clean_c4
    set: {needs_end_mark: false}
  - use: keep_fineweb_quality
  - use: dedup_similar
    set: {threshold: 0.75}
  - use: mask_contacts
  - use: count_tokens
  - use: pick_fields
    set: {drop: [html]}
