"""Search for a better body."""
