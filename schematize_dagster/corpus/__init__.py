"""Documents and retrieval."""
