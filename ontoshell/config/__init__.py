"""Settings, history, drafts, and the grammar and theme data."""

ENGINE_KEYS = ("builtin", "ontological", "age")  # of `--engine`, and of a connection's `engine`
