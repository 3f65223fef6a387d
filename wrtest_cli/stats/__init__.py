"""Small statistical tools that know nothing of the model."""
