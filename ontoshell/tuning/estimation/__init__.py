"""How many rows a statement meets, and what a write would change."""
