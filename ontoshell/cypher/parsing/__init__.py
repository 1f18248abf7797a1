"""The parser in layers: tokens, patterns, expressions, clauses and whole statements."""
