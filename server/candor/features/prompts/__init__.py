"""What we ask a model."""
