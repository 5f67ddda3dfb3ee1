"""What `write`, `check` and `fix` do. The command line and Python share these."""
