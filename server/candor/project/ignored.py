"""Files that the user keeps out of version control stay out of prompts and the sandbox."""

import logging
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from candor.project.git import GitError
from candor.project.ignore_rules import Rules, matched, rules_of

_MOST_LINKS = 40
_MOST_NEIGHBOURS = 2000


@cache
def _warn(why: str) -> None:
    logging.getLogger(__name__).warning("Taking files for ignored, to be safe: %s", why)


def is_ignored(path: Path, home: Path | None = None) -> bool:
    """By git or a `.candorignore`, at either end of a link. Also true where git cannot tell.

    The repositories around a nested one count too, but not those around the one that holds `home`.
    """
    try:
        return _is_ignored(path, home and Path(os.path.realpath(home)))
    except (OSError, GitError) as error:
        _warn(str(error))
        return True


def walk(
    root: Path,
    is_wanted: Callable[[os.DirEntry[str]], bool] = lambda _: True,
    on_error: Callable[[Path, Exception], None] = lambda _, error: _warn(str(error)),
) -> Iterator[tuple[Path, os.DirEntry[str]]]:
    """All but folders that is wanted and not ignored. Git is asked once for each depth."""
    home = root.resolve()
    level = {str(home): root}
    while level:
        listed: dict[str, tuple[Rules, list[os.DirEntry[str]]]] = {}
        for folder, shown in level.items():
            try:
                entries = [e for e in os.scandir(folder) if e.name != ".git" and is_wanted(e)]
                listed[folder] = rules_of(folder, home), entries
            except (OSError, GitError) as error:
                if shown is root and isinstance(error, GitError):
                    raise
                on_error(shown, error)
        hidden = _ignored_among({f: (r, [e.path for e in es]) for f, (r, es) in listed.items()})
        above, level = level, {}
        for folder, (_, entries) in listed.items():
            for entry in (entry for entry in entries if entry.path not in hidden):
                if entry.is_dir(follow_symlinks=False):
                    level[entry.path] = above[folder] / entry.name
                elif not (entry.is_symlink() and is_ignored(Path(entry.path), home)):
                    yield above[folder] / entry.name, entry


def _is_ignored(path: Path, home: Path | None) -> bool:
    for name in _names(path, home):
        folder = os.path.dirname(name)
        rules = rules_of(folder, home)
        asked = [name]
        if (name, os.path.isdir(name)) not in _answers(folder, rules):
            # Its neighbours are likely to be asked about next.
            with suppress(OSError):
                asked += [os.path.join(folder, n) for n in os.listdir(folder) if n != ".git"]
        if name in _ignored_among({folder: (rules, asked[:_MOST_NEIGHBOURS])}):
            return True
    return False


def _names(path: Path, home: Path | None) -> Iterator[str]:
    """The file as it is spelled, each link on the way to it, and where it really is."""
    here, *parts = path.absolute().parts
    for _ in range(_MOST_LINKS):
        for at, part in enumerate(parts):
            here = os.path.normpath(os.path.join(here, part))
            if os.path.islink(here):
                rest = parts[at + 1 :]
                # How the project itself is reached says nothing of its files.
                if not (rest and home and home.is_relative_to(os.path.realpath(here))):
                    yield from {here, os.path.normpath(os.path.join(here, *rest))}
                here, *parts = Path(os.path.dirname(here), os.readlink(here), *rest).parts
                break
        else:
            yield here
            return
    raise OSError(f"{path} is a loop of links")


def _ignored_among(folders: Mapping[str, tuple[Rules, Collection[str]]]) -> set[str]:
    known = {folder: _answers(folder, rules) for folder, (rules, _) in folders.items()}
    keys = {f: [(path, os.path.isdir(path)) for path in paths] for f, (_, paths) in folders.items()}
    new = {folder: [key for key in keys[folder] if key not in known[folder]] for folder in folders}
    found = matched((folders[f][0], [path for path, _ in new[f]]) for f in folders if new[f])
    for folder in folders:
        known[folder].update({key: key[0] in found for key in new[folder]})
    return {key[0] for folder in folders for key in keys[folder] if known[folder][key]}


@lru_cache(maxsize=8192)
def _answers(_folder: str, _rules: Rules) -> dict[tuple[str, bool], bool]:
    """By path and whether it is a folder."""
    return {}
