"""Repairs that need no model. Each is only a proposal, until the whole check passes it."""
