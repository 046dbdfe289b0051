"""Scores a candidate against an objective that runs in another process."""
