"""The whole policy of writing an operator: a request, its drafts, and the loop over them."""
