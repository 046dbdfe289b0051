"""Finding out what the user means."""
