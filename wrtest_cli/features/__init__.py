"""From a table to the numbers that tests see: an encoding, a list of fitted steps, and then gaps and scale."""
