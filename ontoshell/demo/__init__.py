"""The sample graph and its starter queries."""
