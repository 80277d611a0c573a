"""Processes that do the work that must not be able to take the server down."""
