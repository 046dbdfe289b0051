"""The npm project around a file: what may be read of it, and where its imports lead."""
