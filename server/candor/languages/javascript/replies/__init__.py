"""Context for a prompt, and a model's reply as a candidate."""
