"""Dagster assets: read inputs, call the method, attach metadata."""
