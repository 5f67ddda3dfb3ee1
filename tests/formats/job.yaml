version: 1
target: Tidy the names, and give each row the number of rows with its name
read: {delimiter: ";"}
steps:
  - use: tidy_whitespace
    set: {input_key: name}
  - use: aggregate_rows
    name: counts
  - use: join_tables
    name: labelled
    from: tidy_whitespace
    tables: {other: counts}
outputs: {rows: labelled, counts: counts}
