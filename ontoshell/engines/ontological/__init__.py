"""The client of the Ontological extension."""
