"""The Model Context Protocol server, for agents."""
