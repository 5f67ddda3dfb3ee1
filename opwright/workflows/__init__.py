"""The stages joined into graphs."""
