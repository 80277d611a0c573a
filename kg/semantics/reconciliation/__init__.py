"""Finds the terms and entities that names stand for."""
