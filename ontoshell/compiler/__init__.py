"""Reading clauses and expressions as SQL."""
