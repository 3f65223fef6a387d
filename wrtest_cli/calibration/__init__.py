"""Thresholds that keep a false-alarm target."""
