"""A repository's files as they were at a revision, or as they are staged."""

import hashlib
import os
from functools import cached_property
from pathlib import Path

from candor.project.git import GitError, git, names_in

_SUBMODULE, _LINK = "160000", "120000"


class Revision:
    def __init__(self, root: Path, name: str | None) -> None:
        """Without a name, it is the index. Before the first commit, `HEAD` is empty."""
        self.root = root
        listing = git(root, "ls-files", "-s", "-z") if name is None else _tree(root, name)
        self.blobs: dict[Path, str] = {}
        for entry in names_in(listing):
            facts, _, file = entry.partition("\t")
            mode, *others = facts.split()
            if mode not in (_SUBMODULE, _LINK):
                self.blobs[root / file] = others[name is not None]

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
        """Raises `GitError` if a partial clone lacks it."""
        try:
            return git(self.root, "cat-file", "blob", self.blobs[path])
        except GitError as error:
            raise GitError(
                f"This clone lacks the old text of {path}, and Candor fetches nothing. Run "
                "`git diff` on the same revision once, or clone without --filter."
            ) from error


def require_no_conflict(root: Path) -> None:
    if entries := names_in(git(root, "ls-files", "--unmerged", "-z")):
        file = root / entries[0].partition("\t")[2]
        raise GitError(f"{file} has a merge conflict. Resolve it, `git add` it, and run again.")


def _tree(root: Path, name: str) -> bytes:
    tree = git(root, "rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{tree}}")
    if tree or name == "HEAD":
        return tree and git(root, "ls-tree", "-r", "-z", tree.decode().strip())
    if git(root, "rev-parse", "--is-shallow-repository").strip() == b"true":
        raise GitError(
            f"{root} is a shallow clone, and has no revision {name!r}. Run `git fetch "
            "--unshallow`, or in a GitHub workflow check out with `fetch-depth: 0`."
        )
    raise GitError(f"{root} has no revision {name!r}. Give one that git knows.")
