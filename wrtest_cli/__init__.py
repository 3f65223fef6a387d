"""Robust hypothesis testing with Wasserstein uncertainty sets."""

__version__ = "1.0.0"
