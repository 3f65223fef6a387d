"""From a table to the numbers that tests see: levels, gaps, lags, spans and baselines."""
