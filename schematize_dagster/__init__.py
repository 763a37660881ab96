"""From a research question to an extraction schema and a table with checked quotes."""
