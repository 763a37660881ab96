"""Improving field descriptions against coded examples."""
