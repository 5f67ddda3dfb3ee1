version: 1
target: One row a customer, with the total of their paid orders
data: orders.csv
expect: totals.csv
steps:
  - use: dedup_exact
    set: {input_key: order}
  - use: steps/keep_status.py
    set: {status: paid}
  - use: steps/add_amount.py
  - use: steps/total_by_customer.py
    files: {customers: customers.csv}
