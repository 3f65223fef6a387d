"""Logs that grow and rotate: which rows are new."""
