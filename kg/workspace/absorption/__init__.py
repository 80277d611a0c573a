"""Records that clients push through a mapping into a graph."""
