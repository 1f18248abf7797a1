"""The SQL that changes the built-in tables, for the clauses that `engines/writing` runs."""
