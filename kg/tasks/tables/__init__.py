"""Tasks that reshape tables."""
