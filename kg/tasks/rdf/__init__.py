"""Tasks that query and update RDF."""
