"""What a prompt may show of the data. With `--private`, that is made-up values only."""
