"""Fields, constraints and alternatives, in the syntax of Python."""
