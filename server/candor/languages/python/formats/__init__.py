"""A Python function's format: find it, ask for one, and compile it to a body."""
