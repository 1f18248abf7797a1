"""Statements that change a graph."""
