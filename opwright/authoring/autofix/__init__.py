"""Repairs that need no model: syntax and types, but never the choice of a value."""
