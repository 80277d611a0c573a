"""RDF files, graphs and endpoints."""
