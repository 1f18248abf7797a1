"""The Cypher editor: highlighting, marks and completion."""
