"""Labelling pairs, correcting clusters and consolidating them, on a server."""
