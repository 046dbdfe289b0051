"""The host's side of running code, and the guest."""
