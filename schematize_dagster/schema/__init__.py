"""The extraction schema, and the edits that change it."""
