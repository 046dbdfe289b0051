"""Settings and plain types."""
