"""A small model that runs on this machine, for trying the tool without an account."""
