"""Values and results as text."""
