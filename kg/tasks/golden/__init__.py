"""Golden records: one entity for each cluster, with the values that survive."""
