"""The test of the null against everything else."""
