"""The records of runs, and what can be told from them."""
