"""What a verdict on a function rests on. While that stays equal, so does the verdict."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from candor.core.target import Source
from candor.project.git import repository_of
from candor.project.layout import read_source
from candor.project.readable import readable_files


class Grounds(NamedTuple):
    # All that bears on whether it loads, and on how the project's tests judge it.
    of_tests: object
    # What else a call of it may touch.
    of_runs: object = None
    # What else may lead to its inputs.
    of_inputs: object = None


def whole_project(source: Source, loaded: Mapping[Path, str]) -> Grounds:
    """For a language that cannot tell which part matters."""
    assert source.path
    folders = source.path.parents
    marked = (folder for folder in folders if (folder / "package.json").exists())
    root = repository_of(source.path) or next(marked, folders[0])
    # npm, pnpm and Yarn each record there what they have installed.
    records = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")
    installed = (folder / "node_modules" / name for folder in folders for name in records)
    files = project_digests(root, source.revision) | digests_of(installed)
    return Grounds(digest((source.text, sorted(loaded.items()), files)))


@lru_cache(maxsize=16)
def project_digests(root: Path, _revision: int) -> dict[Path, str]:
    """Of all that any of its code may be lent."""
    code = "\n".join(read_source(path) or "" for path in readable_files(root, ""))
    return digests_of(readable_files(root, code))


def digests_of(paths: Iterable[Path]) -> dict[Path, str]:
    found = {}
    for path in filter(Path.is_file, paths):
        with suppress(OSError), path.open("rb") as file:
            found[path] = hashlib.file_digest(file, "sha256").hexdigest()
    return found


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
