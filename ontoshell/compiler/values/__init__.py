"""Cypher's values in PostgreSQL: their encoding, and the SQL for every operator and function."""
