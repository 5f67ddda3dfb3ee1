"""What is kept on disk: saved operators and their notes, the user's library, and caches."""
