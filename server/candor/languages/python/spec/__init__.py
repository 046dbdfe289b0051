"""What the user said of a function: examples, contracts and tests."""
