# The demo study. README.md says what is in it.
format: 1
backbones:
  default:
    # For research, name a larger model here, such as openai/gpt-5.4.
    model: embedded
corpora:
  default: {path: judgments/}
# Small enough for a small model on a laptop. Delete this block for the full method.
method:
  cbr_rounds: [1, 1]
  dgr_rounds: [1, 1]
  max_fields: 12
