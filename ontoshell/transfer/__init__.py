"""Moving data in and out through a writing store: import, dump and restore."""
