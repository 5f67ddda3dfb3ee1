"""The one place that calls litellm, and the embedded local model behind it."""
