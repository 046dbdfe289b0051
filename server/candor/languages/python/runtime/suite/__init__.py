"""The project's pytest suite: one run of it, mapped to the functions that it executes."""
