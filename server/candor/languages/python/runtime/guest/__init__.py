"""Runs inside the sandbox, in the user's interpreter: standard library only, Python 3.9 and up."""
