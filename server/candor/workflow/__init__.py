"""The loop of guarded steps behind a request."""
