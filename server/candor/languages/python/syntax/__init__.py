"""Find functions, imports and modules in text that may be half typed."""
