"""Reading a sample of a graph from any store, in plain SQL and within a budget."""
