"""Cypher compiled to SQL for any plain PostgreSQL."""
