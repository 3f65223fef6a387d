"""The monitoring loop: rows go through the model and a monitor, and come out as events."""
