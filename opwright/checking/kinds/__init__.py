"""Kinds of row, the questions that they raise, and what changes between two operators."""
