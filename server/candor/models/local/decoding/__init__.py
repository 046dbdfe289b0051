"""From a batch of prompts to sampled tokens."""
