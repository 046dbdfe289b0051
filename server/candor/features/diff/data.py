"""The changed data files that an old function may read. It is given today's, which may mislead."""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from candor.core.difference import Difference
from candor.core.errors import InputError
from candor.features.changes import Changes, closure
from candor.features.diff.pairs import Version
from candor.languages.choose import BY_SUFFIX, language_of
from candor.languages.references import dotted_names
from candor.project.files import read_bytes
from candor.project.readable import names_in_code

# Without one of these, a folder's name is just a word.
_LOCATES = re.compile(r"__file__|__dirname|import\.meta|resources|\b(?:Path|glob|open|join)\(")


class ChangedData:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes

    @cached_property
    def _files(self) -> list[Path]:
        revision = self._changes.revision
        data = (path for path in revision.blobs if path.suffix not in BY_SUFFIX)
        return [path for path in data if not revision.is_same(path)]

    def _differs(self, path: Path) -> bool:
        """Git may have changed its line ends."""
        try:
            old, new = self._changes.revision.read(path), read_bytes(path)
        except InputError:
            return True
        return old.splitlines() != new.splitlines()

    def named_by(self, old: Version) -> Path | None:
        """By the function, or by anything that it rests on."""
        changes, file = self._changes, old.source.path
        if not (file and self._files):
            return None
        nodes = closure(((file, name) for name in dotted_names(old.code)), changes.uses)
        nodes += closure([(file, (f"={old.target.name}",))], changes.uses)
        keys = dict.fromkeys((path, name[0]) for path, name in nodes if name)
        codes = [(path, code) for path, key in keys for code in changes.names(path)[0].get(key, ())]
        for path, code in codes:
            if self._named_in(code):
                named = self._named_in(language_of(path).bare(code))
                if found := next(filter(self._differs, named), None):
                    return found
        return None

    def _named_in(self, code: str) -> list[Path]:
        names, locates = names_in_code(code), _LOCATES.search(code)
        return [
            path
            for path in self._files
            if path.name in names
            or (locates and not names.isdisjoint([f"*{path.suffix}", path.parent.name]))
        ]


def qualified(found: Difference, data: Path | None) -> Difference:
    if data is None or found.verdict == "unverified":
        return found
    why = f"{data.name} has changed, and both versions ran with today's"
    if found.verdict == "same":
        reason = found.reason.removesuffix(", and proved so")
        return replace(
            found, proved=False, reason=f"{reason}; {data.name} has changed, which is not compared"
        )
    reason = f"{why}: {found.reason}"
    return replace(found, verdict="unverified", cause="changed-data", reason=reason, witness=None)
