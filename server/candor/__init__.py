"""Candor writes a function only when it can back it up."""

__version__ = "0.1.0"
