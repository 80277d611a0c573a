"""The only code that opens an Oxigraph store."""
