"""The guard: the test of the null against everything else."""
