"""Outputs: whole or not at all, and never over a file of another kind."""
