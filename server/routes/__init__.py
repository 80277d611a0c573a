"""Thin routes, one module per area."""
