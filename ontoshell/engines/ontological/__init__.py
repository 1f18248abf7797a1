"""The engine that runs Cypher through the Ontological extension."""
