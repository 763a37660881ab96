# Written by a language model, in the place of an expert. No prompt that makes the schema sees them.
questions:
  - How large was the deposit?
  - Why did the landlord keep the deposit?
  - How long did the tenancy last?
  - Was there an inventory from the start of the tenancy?
  - Did the tenant have a lawyer?
  - Who won the case?
  - How much was the landlord ordered to repay?
  - Did the court order a penalty for not protecting the deposit?
