"""How graphs are kept in ordinary PostgreSQL tables."""
