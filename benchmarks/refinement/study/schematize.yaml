# Three model-written problems to measure refinement on. docs/benchmarks.md has the commands.
format: 1
backbones:
  default: {model: openai/gpt-5.4}
corpora:
  negligence: {path: ../../../../shared/data/en_negligence/documents.jsonl.gz}
  polish_courts: {path: ../../../../shared/data/pl_common_courts/documents.jsonl.gz}
  supreme_court: {path: ../../../../shared/data/en_supreme_court/documents.jsonl.gz}
evaluation:
  questions_per_call: 60
