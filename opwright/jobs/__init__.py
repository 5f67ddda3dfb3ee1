"""Each job, set up from a user's arguments. The command line and Python share these."""
