"""Local, remote and replay models behind one interface."""
