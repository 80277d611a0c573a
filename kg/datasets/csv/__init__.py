"""CSV files, alone or several in a zip archive."""
