# For `dagster dev -w workspace.yaml`. SCHEMATIZE_STUDY names the study; the default is the working folder.
load_from:
  - python_module:
      module_name: schematize_dagster.definitions
      attribute: defs
      location_name: schematize
