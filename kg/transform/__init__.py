"""From a rule tree to a column plan, and from source entities to mapped ones."""
