"""A request's life: start, ask, answer, try harder, cancel, stale."""
