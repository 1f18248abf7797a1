"""The schema browser and the parameters pane."""
