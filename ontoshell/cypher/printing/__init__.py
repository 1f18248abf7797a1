"""Syntax trees back to Cypher. `printer.to_cypher` is the way in."""
