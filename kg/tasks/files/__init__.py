"""Tasks that make, find and delete files."""
