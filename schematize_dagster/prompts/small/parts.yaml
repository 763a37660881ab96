# Each file in this folder replaces, for a small model, the keys of the same file one folder up.
field_rules: |+
  A field holds one fact about one document. Its description is a short question. Its type_ is float for
  an amount of money, integer for a count, boolean for yes or no, date for a day, enum for a choice among
  enum_values, or string. Fields from a study on another subject:
  {"name": "repair_cost", "description": "How much did the repair cost?", "type_": "float", "enum_values": [], "multiple": false, "group": ""}
  {"name": "driver_injured", "description": "Was the driver injured?", "type_": "boolean", "enum_values": [], "multiple": false, "group": ""}
  {"name": "crash_date", "description": "On what date was the crash?", "type_": "date", "enum_values": [], "multiple": false, "group": ""}
  {"name": "weather", "description": "What was the weather?", "type_": "enum", "enum_values": ["dry", "rain", "snow"], "multiple": false, "group": ""}

edit_rules: |+
  An edit has a reason and an action: "add" a field, or "change" or "rename" the field in targets.
  A reply from a study on another subject:
  {"findings": ["Nothing says who was driving."], "edits": [{"reason": "The driver is missing.", "action": "add", "targets": [], "fields": [{"name": "driver_name", "description": "Who was driving?", "type_": "string", "enum_values": [], "multiple": false, "group": ""}]}]}

removal_rules: |+
  An edit may also "remove" the field in targets.

