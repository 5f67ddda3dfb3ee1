"""Gathers evidence on an operator in the sandbox (`trial`) and says what it proves (`judge`)."""
