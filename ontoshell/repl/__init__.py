"""The line-by-line prompt."""
