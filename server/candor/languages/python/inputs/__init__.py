"""Build the calls on which candidates are compared."""
