"""What each address does. GET only shows; POST acts, and answers with where to go next."""
