"""The model and state files, and their migrations."""
