# The study of the Schematize paper. docs/rerun-the-paper.md says what to add, and what to run.
format: 1
backbones:
  gpt-5.4: {model: openai/gpt-5.4, api_key_env: OPENAI_API_KEY}
  gpt-5.4-mini: {model: openai/gpt-5.4-mini, api_key_env: OPENAI_API_KEY}
  gpt-5.4-nano: {model: openai/gpt-5.4-nano, api_key_env: OPENAI_API_KEY}
  claude-sonnet-4.6: {model: anthropic/claude-sonnet-4-6, api_key_env: ANTHROPIC_API_KEY}
  # Any host of these open models will do. This one has a price in LiteLLM for all three.
  qwen3.6-35b-a3b: {model: deepinfra/Qwen/Qwen3.6-35B-A3B, api_key_env: DEEPINFRA_API_KEY}
  gemma-4-e4b-it: {model: deepinfra/google/gemma-4-E4B-it, api_key_env: DEEPINFRA_API_KEY}
  llama-4-scout-17b:
    model: deepinfra/meta-llama/Llama-4-Scout-17B-16E-Instruct
    api_key_env: DEEPINFRA_API_KEY
judge: gpt-5.4-mini
corpora:
  default:
    dataset: JuDDGES/pl-court-raw
    split: train
    text_column: full_text
    language: pl
    # Remove these two lines to index the whole corpus, as the paper searches it.
    streaming: true
    limit: 50000
method:
  cbr_rounds: [2, 3]
  dgr_rounds: [2, 4]
  documents_per_round: 1
  max_fields: 80
variants:
  # The paper sets no budget, and its best schemas have up to 150 fields.
  large: {max_fields: 150}
evaluation:
  votes: 1 # As in the paper. With 3, you also see how often the judge disagrees with itself.
budget_usd: 100
schedule: null
