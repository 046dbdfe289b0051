"""What Candor needs to know about a programming language."""
