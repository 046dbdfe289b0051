"""Candor writes a function only when it can back it up."""
