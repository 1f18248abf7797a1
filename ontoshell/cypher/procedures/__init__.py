"""Procedures that are written in Cypher, and take the place of their CALL before a statement is compiled."""
