"""The Cypher language, with no database and no UI."""
