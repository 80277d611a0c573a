"""Learns a linkage rule from the data alone, and improves it with labels."""
