# Passages that several prompts share, as `{% include "name" %}`.
field_rules: |
  {% if small %}
  A field holds one fact about one document. name: short snake_case. description: one short sentence.
  type_: boolean for yes or no, integer or float for a number, date, enum for a few categories (listed
  in enum_values), or string. Leave group empty.
  {% else %}
  How to write a field:
  - It holds one fact that a reader can take from one document and support with a quote.
  - name: English snake_case, unique in the whole schema.
  - description: one or two sentences in {{ language }} that say exactly what to record, with the unit
    for a number. Two coders should read it the same way.
  - type_: integer, float, date, boolean or enum wherever the fact allows; string only for names,
    citations and what truly cannot be listed.
  - enum_values: for an enum only. Short, specific categories in {{ language }} that do not overlap, with
    one for "other" where the list is open. Any field may be left unstated, so add no category for
    "unknown" or "not stated".
  - multiple: true where several values can hold at once. One such list of categories does the work of
    many yes-or-no fields: use it for sets of circumstances, grounds, provisions or measures, and name
    every member that matters.
  - group: empty for a fact about the whole document. Facts that repeat together, once per person, act
    or claim, share a group's name. Groups do not nest. Never number fields, as in item_1, item_2.
  {% endif %}
edit_rules: |
  {% if small %}
  An edit has a short reason and an action. "add": no targets, and the new field. "change": the
  field's name in targets, and its better definition in fields.
  {% else %}
  How to write an edit. Give its reason in one sentence, in {{ language }}. targets are names of
  existing fields, and fields are the whole definitions that take their place:
  - add: no targets, one field;
  - change: one target, one field of the same name, with all the categories that it should have;
  - rename: one target, one field with the new name;
  - merge: several targets, one field;
  - split: one target, several fields;
  - remove: one target, no fields.
  Edits are applied in order. Leave out every field that stays as it is.
  {% endif %}
