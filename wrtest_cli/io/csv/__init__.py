"""From bytes to columns of numbers and text."""
