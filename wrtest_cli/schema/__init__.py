"""What a table means: its cells, columns, times and labels, and its rows as values."""
