"""Reading values out of documents, each with a checked quote."""
