"""Reading users' rows and examples, and choosing the rows that an operator is checked on."""
