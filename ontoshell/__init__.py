"""The terminal workbench for Cypher on PostgreSQL.

The command line, its formats and `__version__` are public. Every submodule is private.
"""

__version__ = "0.1.0"
