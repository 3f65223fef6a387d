"""Estimates of the log-likelihood ratio, which pick the score inside the band. One file a kind."""
