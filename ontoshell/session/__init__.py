"""A connection, its transaction and parameters, the colon commands and the guard."""
