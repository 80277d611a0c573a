"""Tasks that talk to other servers."""
