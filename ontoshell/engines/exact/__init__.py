"""Exact mode: our compiler and writer over the reading and writing stores of an extension."""
