"""Rewrites an operator as one file for another framework. A target is one file in templates/."""
