"""Confinement, and the processes that live in it."""
