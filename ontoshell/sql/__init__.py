"""SQL as a tree, which becomes text only once, in `generate`."""
