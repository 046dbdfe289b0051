"""Compare two versions of a project, function by function."""
