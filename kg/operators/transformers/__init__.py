"""The built-in transformers. Every module here is found and loaded by the registry."""
