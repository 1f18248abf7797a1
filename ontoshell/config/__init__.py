"""Settings, history, drafts, and the grammar and theme data."""
