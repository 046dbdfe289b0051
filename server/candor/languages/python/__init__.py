"""Python: find, splice, read examples, build inputs and run."""
