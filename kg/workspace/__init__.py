"""Projects, files, secrets, import and export: what the server calls."""
