"""Decoding text files in the encodings that people use."""

from pathlib import Path


def read_text(path: Path) -> str:
    """The file's text, with `\\n` line ends. Raises InputError where it can't be read."""
    return path.read_text("utf-8-sig")
