name: Job Run
description: Run a saved job, or a few library operators, on each record
blocks:
  - type: JobRunner
    config: {}
# the same as seeds/seed_job_run.json, for hosts that look for no seed file
example_seed:
  - repetitions: 1
    metadata:
      job:
        steps:
          - use: parse_number
          - use: standardise_dates
            set: {input_key: issued, output_key: date}
      price: "$1,200.50"
      issued: March 7, 2026
