"""What AGE accepts, and runs as something else."""
