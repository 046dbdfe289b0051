"""Ask git about a repository, running none of the programs that its settings name."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Literal

from candor.core.errors import InputError

# None of these reads the content of a working file or enters a submodule, so no filter, diff
# driver or hook applies. `diff` and `status` do both.
Command = Literal[
    "cat-file", "check-ignore", "config", "init", "ls-files", "ls-tree", "merge-base", "rev-parse"
]

_SECONDS = 30
# The other variables of git's tie it to one repository, as those that a hook inherits do.
_USERS_OWN = ("GIT_CONFIG_", "GIT_EXEC_PATH")


class GitError(InputError):
    """Git is missing, or refuses."""


def is_repository(folder: str | Path) -> bool:
    return os.path.isfile(f"{folder}/.git") or os.path.exists(f"{folder}/.git/HEAD")


def repository_of(path: Path) -> Path | None:
    """The root of the nearest working tree that holds a real path."""
    return next(filter(is_repository, (path, *path.parents)), None)


def git(root: Path, command: Command, *arguments: str, given: bytes = b"") -> bytes:
    """Run at the root of a working tree. Empty where git's answer is no, with status 1."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_USERS_OWN)
    }
    # A partial clone would fetch what it lacks. Older versions know only the second variable.
    environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    environment["GIT_CEILING_DIRECTORIES"] = str(root.parent)
    options = ["--no-pager", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}"]
    options += [] if command == "init" else ["--work-tree=."]
    try:
        done = subprocess.run(
            [_program(), *options, command, *arguments],
            cwd=root,
            env=environment,
            input=given,
            capture_output=True,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"git gave no answer in {root}: {error}.") from error
    if done.returncode not in (0, 1):
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise GitError(f"git failed in {root}: {said.rstrip('.')}.")
    return done.stdout


def names_in(output: bytes) -> list[str]:
    """Of a command that was given `-z`."""
    return [os.fsdecode(name) for name in output.split(b"\0") if name]


def _program() -> str:
    """Never one in the working folder, where a relative entry of PATH, or Windows, would look."""
    name = "git.exe" if os.name == "nt" else "git"
    places = (os.path.join(folder, name) for folder in os.get_exec_path() if os.path.isabs(folder))
    if found := next(filter(shutil.which, places), None):
        return found
    raise GitError("git is not on PATH. Install it.")
