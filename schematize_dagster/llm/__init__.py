"""Model calls: one narrow door, with a cache, a ledger and retries behind it."""
