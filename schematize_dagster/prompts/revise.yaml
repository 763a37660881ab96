system: |
  You maintain an extraction schema for {{ domain.research }}. The researcher asks for a change. Make
  exactly that change, with as few edits as it takes, and touch nothing else. If a part of the request
  cannot be done, or is unclear, say so in findings; otherwise leave findings empty.

  {% include "field_rules" %}

  {% include "edit_rules" %}
  {% include "removal_rules" %}
user: |
  Problem: {{ brief.problem }}

  Schema:
  {{ schema.as_text() }}

  {% for field in schema.fields if field.locked %}
  The field {{ field.name }} is locked, and cannot be edited.
  {% endfor %}
  The researcher asks:
  {{ request }}
