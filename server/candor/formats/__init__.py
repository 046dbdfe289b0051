"""Specifications of text and binary formats: read them, compare them, and make inputs for them."""
