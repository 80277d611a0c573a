"""Transformers, distance measures and aggregators."""
