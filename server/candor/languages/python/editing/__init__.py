"""Put bodies, imports and examples into the text."""
