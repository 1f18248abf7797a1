"""Questions that the workbench asks over the panes."""
