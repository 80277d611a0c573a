"""Entities as batches of Polars columns."""
