"""Sericin turns files, databases and APIs into one linked knowledge graph."""
