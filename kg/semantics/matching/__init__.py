"""Suggests classes, properties and rules for a source, and aligns two vocabularies."""
