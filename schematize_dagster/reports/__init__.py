"""Pages for readers who will never open Dagster."""
