name: Job Plan
description: Turn a request and sample rows into a job of several steps, each with its verdict
blocks:
  - type: JobPlanner
    config: {}
# the same as seeds/seed_job_plan.json, for hosts that look for no seed file
example_seed:
  - repetitions: 1
    metadata:
      target: "Drop repeated orders, keep the paid ones, and add amount: the price as a number."
      samples:
        - {order: a1, price: $10.50, status: paid}
        - {order: a2, price: $5.00, status: open}
        - {order: a1, price: $10.50, status: paid}
        - {order: a3, price: "$1,200.00", status: paid}
