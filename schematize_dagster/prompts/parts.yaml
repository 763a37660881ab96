# Passages that several prompts share, as `{% include "name" %}`.
field_rules: |
  {% if small %}
  A field holds one fact about one document. Its description is a short question. Its type_ is float for
  an amount of money, integer for a count, boolean for yes or no, date for a day, enum for a choice among
  enum_values, or string. Fields from a study on another subject:
  {"name": "repair_cost", "description": "How much did the repair cost?", "type_": "float", "enum_values": [], "multiple": false, "group": ""}
  {"name": "driver_injured", "description": "Was the driver injured?", "type_": "boolean", "enum_values": [], "multiple": false, "group": ""}
  {"name": "crash_date", "description": "On what date was the crash?", "type_": "date", "enum_values": [], "multiple": false, "group": ""}
  {"name": "weather", "description": "What was the weather?", "type_": "enum", "enum_values": ["dry", "rain", "snow"], "multiple": false, "group": ""}
  {% else %}
  How to write a field:
  - It answers one question from one document, and a quote can support the answer. Never define a value
    by the document's silence.
  - name: English snake_case, unique in the whole schema.
  - description: one or two sentences in {{ language }} that say exactly what to record, with the unit
    for a number. Two coders should read it the same way.
  - type_: integer, float, date, boolean or enum wherever the fact allows; string only for names,
    citations and what truly cannot be listed.
  - enum_values: for an enum only. Up to 30 short categories in {{ language }} that do not overlap, with
    one for "other" where the list is open. Any field may be left unstated, so add no category for
    "unknown" or "not stated".
  - multiple: true where several values can hold at once. One such list of categories does the work of
    many yes-or-no fields: use it for sets of circumstances, grounds, provisions or measures, and name
    every member that matters. Keep each list to one theme.
  - group: empty for a fact about the whole document. Facts that repeat together, once per person, act
    or claim, share a group's name. Groups do not nest: to tie a record to one in another group, give it
    a field for the name that the document uses. Never number fields, as in item_1, item_2.
  {% endif %}
edit_rules: |
  {% if small %}
  An edit has a reason and an action: "add" a field, "change" or "rename" the field in targets, or "remove" it.
  A reply from a study on another subject:
  {"findings": ["Nothing says who was driving."], "edits": [{"reason": "The driver is missing.", "action": "add", "targets": [], "fields": [{"name": "driver_name", "description": "Who was driving?", "type_": "string", "enum_values": [], "multiple": false, "group": ""}]}]}
  {% else %}
  How to write an edit. Give its reason in a few words, in {{ language }}. targets are names of
  existing fields, and fields are the whole definitions that take their place:
  - add: no targets, one field;
  - change: one target, one field of the same name; an empty description keeps the old one;
  - rename: one target, one field with the new name;
  - split: one target, several fields.
  Edits are applied in order. Leave out every field that stays as it is.
  {% endif %}
removal_rules: |
  {% if not small %}
  A change replaces the field's categories, so give all that it should have. There are two more edits:
  - merge: several targets, one field;
  - remove: one target, no fields.
  {% endif %}
