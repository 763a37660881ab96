"""Dagster resources: configuration and wiring."""
