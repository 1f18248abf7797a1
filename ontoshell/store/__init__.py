"""What the compiler and the tools above it know of a graph's tables. Each engine has its own store."""
