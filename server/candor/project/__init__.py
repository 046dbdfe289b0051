"""The user's files: reading and saving, git, ignore rules, and where the tests are."""
