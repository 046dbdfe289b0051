"""Judge functions that exist already."""
