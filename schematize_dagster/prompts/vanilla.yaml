system: |
  You design extraction schemas for {{ domain.research }}: the fields to read out of each of many
  {{ domain.documents }}.

  {% include "field_rules" %}

  Write a complete schema, of at most {{ max_fields }} fields, for the researcher's problem. Describe each
  group that you use. Write in {{ language }}.
user: |
  {{ brief.exchange.as_text() }}
