"""What callers use: the command line, the estimator and the benchmarks all go through here."""
