# Every step is from the library, so this job runs with no model.
version: 1
target: |-
  The unpaid invoices, with their amounts as numbers, newest first
  All were issued from March to May. Answer the first step's questions to see if it agrees.
data: example_invoices.csv
steps:
  - use: standardise_dates
    set: {input_key: issued, output_key: date}
  - use: replace_pattern
    name: drop_thousands_dots
    target: Write 1.299,00 as 1299,00.
    set: {input_key: price, pattern: '\.(?=\d{3},)', replacement: ""}
  - use: parse_number
  - use: keep_by_value
    name: keep_unpaid
    target: Keep the invoices that are open or overdue.
    set: {input_key: status, values: [open, overdue]}
  - use: sort_rows
    set: {input_key: date, descending: true}
