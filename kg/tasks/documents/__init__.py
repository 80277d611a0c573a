"""Tasks for JSON and XML documents."""
