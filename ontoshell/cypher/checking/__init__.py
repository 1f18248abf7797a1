"""The semantic analysis in layers: scopes, expressions, patterns, projections and clauses."""
