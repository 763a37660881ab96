"""The workbench: the pages on which a researcher does the whole study."""
