"""JSON and XML files."""
