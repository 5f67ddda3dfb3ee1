# Each row has name, email, signup_date and spend. Change those to your own columns.
version: 1
target: One tidy row a customer, by e-mail address
steps:
  - use: repair_unicode
    set: {input_key: name}
  - use: tidy_whitespace
    set: {input_key: name}
  - use: split_name
  - name: trim_email
    use: tidy_whitespace
    set: {input_key: email}
  - use: lower_text
    set: {input_key: email}
  # a customer without an address is set aside, since all of those would count as one
  - use: validate_schema
    set:
      schema:
        required: [email]
        properties:
          email: {type: string, pattern: '^[^@ ]+@[^@ ]+\.[^@ ]+$'}
  - use: standardise_dates
    set: {input_key: signup_date, output_key: signup_date, day_first: false}
  - use: parse_number
    set: {input_key: spend, output_key: spend}
  # the first row of each customer stays
  - use: dedup_exact
    set: {input_key: email}
