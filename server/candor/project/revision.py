"""A repository's files as they were at a revision."""

import hashlib
import os
from functools import cached_property
from pathlib import Path

from candor.project.git import GitError, git, names_in

_SUBMODULE, _LINK = "160000", "120000"


class Revision:
    def __init__(self, root: Path, name: str) -> None:
        """Before the first commit, `HEAD` is empty."""
        self.root = root
        tree = git(root, "rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{tree}}")
        if not tree and name != "HEAD":
            raise GitError(f"{root} has no revision {name!r}. Give one that git knows.")
        listing = git(root, "ls-tree", "-r", "-z", tree.decode().strip()) if tree else b""
        self.blobs: dict[Path, str] = {}
        for entry in names_in(listing):
            facts, _, file = entry.partition("\t")
            mode, _, blob = facts.split()
            if mode not in (_SUBMODULE, _LINK):
                self.blobs[root / file] = blob

    @cached_property
    def tracked(self) -> set[Path]:
        """Now, with those that are staged."""
        return {self.root / name for name in names_in(git(self.root, "ls-files", "-z"))}

    def is_same(self, path: Path) -> bool:
        """Byte for byte. Asking `git diff` would run the repository's filters."""
        if path not in self.blobs or not os.path.isfile(path):
            return False
        digest = hashlib.new("sha1" if len(self.blobs[path]) == 40 else "sha256")
        try:
            digest.update(b"blob %d\0" % path.stat().st_size)
            with path.open("rb") as file:
                return hashlib.file_digest(file, lambda: digest).hexdigest() == self.blobs[path]
        except OSError:
            return False

    def read(self, path: Path) -> bytes:
        """Empty if it was not there, or if a partial clone lacks it."""
        try:
            return git(self.root, "cat-file", "blob", self.blobs[path])
        except KeyError, GitError:
            return b""
