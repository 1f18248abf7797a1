"""The writing store: batches of elements, put straight into the extension's tables."""
