"""TypeQL, which the extension runs over the same tables as Cypher."""
