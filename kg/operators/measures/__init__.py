"""The built-in distance measures. Every module here is found and loaded by the registry."""
