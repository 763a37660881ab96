"""Scoring schemas against experts' questions."""
