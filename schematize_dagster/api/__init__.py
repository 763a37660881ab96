"""The Python API: the evaluator and the method, without a study or Dagster."""
