"""Bodies and a budget in, the table of outcomes out."""
