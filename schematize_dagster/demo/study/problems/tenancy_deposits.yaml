request: >-
  When do tenants get their deposit back in court? I want to compare how much the landlord
  kept and why, what evidence there was, and what the judge ordered.
language: en
extraction:
  # Delete this line to read all the judgments.
  limit: 3
