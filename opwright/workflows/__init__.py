"""The stages joined into loops."""
