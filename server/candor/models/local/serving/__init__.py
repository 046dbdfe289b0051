"""The one process that holds a model for all windows and commands."""
