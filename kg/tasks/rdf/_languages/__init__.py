"""The languages of SPARQL templates. All become Jinja, which loads when the first is used."""
