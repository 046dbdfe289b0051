"""Whole requests, as the editor and the command line make them."""
