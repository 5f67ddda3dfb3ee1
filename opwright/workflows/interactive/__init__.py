"""A person at the terminal decides on each draft."""
