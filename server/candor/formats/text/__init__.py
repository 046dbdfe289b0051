"""A regular expression with named groups, and ranges for those that are numbers."""
