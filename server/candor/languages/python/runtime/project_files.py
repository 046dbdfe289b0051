"""What a directly run candidate is lent of its project, once some code has reached for a file."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from candor.core.errors import InputError
from candor.project.files import read_bytes
from candor.project.loaded import note_loaded
from candor.project.readable import is_code, names_in_code, readable_files

# Each is a rule of the sandbox, and Seatbelt's profile has little room.
MOST_LENT = {"landlock": 4000, "seatbelt": 200}
# They are restored for every input.
_MOST_AT_HAND, _LARGEST_AT_HAND = 8, 100_000
_RELATIVE = re.compile(r"""["'](\w[\w/-]*\.\w+)["']""")
_UNQUOTED = re.compile(r"""(?m)^([ \t]*[\w.-]+[ \t]*[:=][ \t]*)([^\s"'].*?)\r?$""")


@dataclass(frozen=True)
class Loan:
    files: tuple[Path, ...] = ()
    # Those that may be listed, since they hold nothing else.
    folders: tuple[Path, ...] = ()
    # Those that are also put in the working folder, for code that names them by a relative path.
    at_hand: tuple[str, ...] = ()

    def note_read(self, place: Path | None, names: Iterable[object]) -> None:
        """So that secrets in them stay out of what a model is told of a run."""
        for path in {Path(str(name)) for name in names}.intersection(self.files):
            with suppress(InputError):
                text = read_bytes(path).decode(errors="replace")
                # The rules for secrets know them by their quotes, which YAML and INI leave out.
                note_loaded(
                    place, {path: text if is_code(path) else _UNQUOTED.sub(r'\1"\2"', text)}
                )


def names_a_file(root: Path, code: str) -> bool:
    """By a path from the root."""
    return any(os.path.isfile(root / name) for name in _RELATIVE.findall(code))


def lend(root: Path, file: Path, code: str, most: int) -> Loan:
    """First what the user's `code` names, then what is nearest to their `file`."""

    names = names_in_code(code)

    def distance(path: Path) -> tuple[bool, int]:
        return path.name not in names, -len(os.path.commonpath([path, file]))

    files = sorted(readable_files(root, code), key=distance)[:most]
    lent, holders = set(files), {folder for path in files for folder in path.parents}

    @cache
    def is_listable(folder: Path) -> bool:
        try:
            inside = [path for path in folder.iterdir() if path.name != "__pycache__"]
        except OSError:
            return False
        return all(path in lent or (path in holders and is_listable(path)) for path in inside)

    listable = {folder for folder in holders if folder.is_relative_to(root) and is_listable(folder)}
    at_hand = [
        path.relative_to(root).as_posix()
        for path in files
        if names.issuperset(path.relative_to(root).parts) and not is_code(path)
        if path.stat().st_size <= _LARGEST_AT_HAND
    ]
    outermost = (folder for folder in listable if folder.parent not in listable)
    return Loan(tuple(files), tuple(outermost), tuple(at_hand[:_MOST_AT_HAND]))
