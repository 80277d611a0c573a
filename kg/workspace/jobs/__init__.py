"""Workflows as scenarios that other systems start by name, and ask about."""
