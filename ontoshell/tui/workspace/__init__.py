"""One tab: its panes, and the work that it does on its session."""
