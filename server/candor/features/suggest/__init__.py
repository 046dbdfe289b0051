"""Write a function: draw, run, decide, and recover while that may help."""
