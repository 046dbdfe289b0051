"""Adapters for people and editors, with no decision in them."""
