"""Apache AGE: the extension runs the Cypher, behind a guard."""
