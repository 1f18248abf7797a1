"""The guard against statements that the extension accepts and runs as something else."""
