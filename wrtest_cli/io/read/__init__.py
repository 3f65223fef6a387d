"""Tables of any kind, read as rows of a model's own columns."""
