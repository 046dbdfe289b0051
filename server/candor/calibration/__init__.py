"""Measuring a model on tasks with known answers, and bounding its risk."""
