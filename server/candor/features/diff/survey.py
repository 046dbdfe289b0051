"""The functions of one repository that a change may reach, and how they rest on each other."""

import time
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from pathlib import Path

from candor.core.errors import InputError
from candor.core.target import ABSENT, Source
from candor.core.text import words_in
from candor.features.changes import PASSED_OVER, Changes, closure, is_for_tests
from candor.features.diff.data import ChangedData
from candor.features.diff.grounds import Grounds, Place, grounds_of
from candor.features.diff.pairs import Pair, Version, matched, versions_in
from candor.languages.choose import BY_SUFFIX, language_of
from candor.project.revision import Revision, require_no_conflict


def open_changes(root: Path, revision: str, staged: bool, unsaved: Mapping[Path, str]) -> Changes:
    require_no_conflict(root)
    base = Revision(root, revision)
    if not staged:
        return Changes(base, unsaved)
    index = Changes(Revision(root, None))
    dropped = (p for p in base.blobs.keys() - index.revision.blobs if p.suffix in BY_SUFFIX)
    return Changes(base, {path: index.before(path) for path in (*index.changed_files, *dropped)})


def place_of(version: Version) -> Place:
    assert version.source.path
    return version.source.path, version.target.name


class Survey:
    def __init__(
        self, changes: Changes, paths: Sequence[Path], skip: Callable[[str], None]
    ) -> None:
        self._changes, self._paths = changes, paths
        self.data = ChangedData(changes)
        # The project's tests are looked for once a run.
        self._run = time.time_ns()
        old_texts, new_texts = self._changed_texts(skip)
        root = changes.revision.root
        self.new_tests = {path: new_texts[path] for path in new_texts if is_for_tests(path, root)}
        # Each with the words in it.
        self.edited_tests = {
            key[1:]: words_in(" ".join(codes))
            for old, new in map(changes.names, self.new_tests)
            for key, codes in new.items()
            if key[0] == "=" and codes != old.get(key)
        }
        # Each side sees the work tree, with its own text of every file that differs.
        old_side, new_side = {**changes.texts, **old_texts}, dict(changes.texts)
        self._texts = {"old": old_side, "": new_side}
        self.old_tests = {path: old_texts[path] for path in old_texts if is_for_tests(path, root)}
        before = [v for path in old_texts for v in self._versions(path, old_texts[path], "old")]
        now = [v for path in new_texts for v in self._versions(path, new_texts[path], "")]
        pairs = matched(before, now)
        taken = {version for pair in pairs for version in (pair.old, pair.new)}
        self.removed, self.added = (
            [v for v in side if v not in taken and self._is_wanted(v)] for side in (before, now)
        )
        for path in self._files_besides(new_texts) if new_texts else ():
            for new in self._versions(path, self._text(path), ""):
                old = self._source(path, new.source.text, "old")
                pairs.append(Pair(Version(old, new.target), new))
        pairs = [pair for pair in pairs if self._is_wanted(pair.new) or self._is_wanted(pair.old)]
        reached = changes.among((place_of(p.new)[0], p.new.target) for p in pairs)
        self.pairs = [
            p for p in pairs if p.is_edited or (place_of(p.new)[0], p.new.target) in reached
        ]
        self.grounds: dict[Place, Grounds] = defaultdict(Grounds)
        self._callers: dict[Place, list[Place]] = defaultdict(list)
        self._link([*(pair.new for pair in self.pairs), *self.added])

    def _link(self, versions: Sequence[Version]) -> None:
        compared = set(map(place_of, versions))
        for version in versions:
            found = grounds_of(place := place_of(version), version.code, self._changes, compared)
            self.grounds[place].functions |= found.functions
            self.grounds[place].changed |= found.changed
            for callee in found.functions:
                self._callers[callee].append(place)

    def callers(self, place: Place) -> list[Place]:
        """Direct or not, the nearest first."""
        return closure([place], self._callers.__getitem__)[1:]

    def _changed_texts(
        self, skip: Callable[[str], None]
    ) -> tuple[dict[Path, str], dict[Path, str]]:
        old, new = {}, {}
        for path in sorted(self._changes.changed_files):
            before = self._changes.before(path)
            try:
                now = self._changes.now(path)
                broken = now != ABSENT and language_of(path).first_error_line(now)
                language_of(path).targets(before)
            except (InputError, RecursionError) as error:
                if self._is_within(path):
                    skip(f"Skipped {path}: {error}")
                continue
            if broken and self._is_within(path):
                skip(f"{path} has a syntax error on line {broken}. What needs it cannot be run.")
            if before != now:
                old[path], new[path] = before, now
        return old, new

    def _files_besides(self, changed: Container[Path]) -> Iterator[Path]:
        known = (path for path in self._changes.revision.blobs if path.suffix in BY_SUFFIX)
        return (path for path in known if path not in changed and self._is_within(path))

    def _text(self, path: Path) -> str:
        try:
            language_of(path).targets(text := self._changes.now(path))
        except InputError, RecursionError:
            return ABSENT
        return text

    def _source(self, path: Path, text: str, version: str) -> Source:
        texts, watched = self._texts[version], (Path(path.anchor),)
        return Source(text, path, (), texts, watched, revision=self._run, version=version)

    def _versions(self, path: Path, text: str, version: str) -> list[Version]:
        return [] if text == ABSENT else versions_in(self._source(path, text, version))

    def _is_wanted(self, version: Version) -> bool:
        return self._is_within(place_of(version)[0])

    def _is_within(self, path: Path) -> bool:
        """Tests and built files count only where they are named."""
        below = (path.parts[len(top.parts) :] for top in self._paths if path.is_relative_to(top))
        return any(not any(map(PASSED_OVER.fullmatch, names)) for names in below)
