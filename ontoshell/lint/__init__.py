"""Checking Cypher files."""
