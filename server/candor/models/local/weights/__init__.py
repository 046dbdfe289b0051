"""A model's weights: read, converted to int8, and multiplied."""
