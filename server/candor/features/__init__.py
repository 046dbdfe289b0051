"""What Candor does: each chooses some bodies, and reads the table that they give."""
