"""Blocking and scoring."""
