"""The corpus database: all SQL, and nothing else."""
