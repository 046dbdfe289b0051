"""Build, vary and shrink the calls on which candidates are compared."""
