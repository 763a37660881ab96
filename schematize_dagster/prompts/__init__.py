"""Prompts as YAML data."""
