"""Vocabularies: their terms and hierarchies, and search over their labels."""
