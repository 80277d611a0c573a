"""The model to and from JSON, Silk XML and RDF."""
