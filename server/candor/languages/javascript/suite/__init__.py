"""The project's tests, under its own runner: vitest, jest or `node:test`."""
