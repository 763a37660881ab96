"""From a request to a schema. No Dagster and no I/O."""
