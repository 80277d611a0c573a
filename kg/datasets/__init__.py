"""Readers and writers. Every module here is found and loaded by the registry."""
