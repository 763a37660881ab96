"""The study folder: settings, problems and results."""
