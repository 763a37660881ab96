"""The `schematize` command."""
