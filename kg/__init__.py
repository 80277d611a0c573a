"""The engine: a typed library that works without the server."""
