"""What a statement gave: the grid, the inspector and the graph as a tree."""
