"""Say what a change did to each function that it may reach."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from candor.core.difference import Difference, Status
from candor.core.errors import InputError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.features.changes import closure
from candor.features.check.selection import real
from candor.features.diff.comparison import Context
from candor.features.diff.data import qualified
from candor.features.diff.grounds import Place
from candor.features.diff.pairs import Pair, Version
from candor.features.diff.survey import Survey, open_changes, place_of
from candor.features.diff.verdict import compare
from candor.languages.python.runtime.interpreter import find_interpreter
from candor.models.base import Model
from candor.project.git import repository_of

type Compare = Callable[[Pair, Context], Difference]


def diff(
    paths: Sequence[Path],
    revision: str,
    staged: bool,
    settings: Settings,
    monitor: ProgressMonitor,
    unsaved: Mapping[Path, str] = frozendict(),
    model: Model | None = None,
    skip: Callable[[str], None] = lambda _: None,
) -> Iterator[Difference]:
    """Compare the functions under `paths` with the `revision`, and yield each as it is done.

    The new version is the index if `staged`, or else the work tree with the `unsaved` texts. A
    `model` adds inputs; the one that the settings name is never opened here. `skip` hears why a
    file is left out. Raises `InputError` where there is nothing to compare with.
    """
    by_root: dict[Path, list[Path]] = {}
    for path in paths:
        by_root.setdefault(root_of(path), []).append(real(path))
    texts = {real(path): text for path, text in unsaved.items()}
    surveys = []
    for root, inside in by_root.items():
        changes = open_changes(root, revision, staged, texts)
        known = [*changes.revision.blobs, *changes.texts]
        for path in inside:
            if not (os.path.lexists(path) or any(file.is_relative_to(path) for file in known)):
                raise InputError(f"{path} does not exist. Check the path.")
        surveys.append(Survey(changes, inside, skip))
    if any(place_of(pair.new)[0].suffix == ".py" for survey in surveys for pair in survey.pairs):
        # A wrong one is bad usage, and no fault of each function.
        find_interpreter(settings.interpreter)
    for survey in surveys:
        one = partial(compare, settings=settings, model=model, monitor=monitor)
        yield from _Review(survey, one, monitor).differences()


def root_of(path: Path) -> Path:
    if root := repository_of(real(path)):
        return root
    raise InputError(
        f"{real(path)} is in no git repository, so there is no old version to compare with. "
        "Run `git init` and commit before you make the change."
    )


class _Review:
    """Helpers come before their callers, so that a change is reported where it starts."""

    def __init__(self, survey: Survey, compare: Compare, monitor: ProgressMonitor) -> None:
        self._survey, self._compare, self._monitor = survey, compare, monitor
        self._pairs = {place_of(pair.new): pair for pair in survey.pairs}
        # Those that a reported change reaches, and those that may be the same for no good reason.
        self._reached: set[Place] = set()
        self._doubtful = set(map(place_of, survey.added))

    def differences(self) -> Iterator[Difference]:
        survey = self._survey
        callers = {place: survey.callers(place) for place in self._pairs}
        for pair in sorted(survey.pairs, key=lambda pair: -len(callers[place_of(pair.new)])):
            grounds = survey.grounds[place := place_of(pair.new)]
            is_exposed = place not in self._reached and grounds.functions & self._doubtful
            if not (pair.is_edited or grounds.changed or is_exposed):
                continue
            self._monitor.check()
            self._monitor.report(f"running {pair.new.target.name}")
            found = self._difference(pair, self._context(pair, bool(is_exposed)))
            found = qualified(found, survey.data.named_by(pair.old))
            if found.verdict == "changed":
                self._reached.update(callers[place])
                found = replace(found, callers=tuple(name for _, name in callers[place]))
            elif found.verdict == "unverified" or (
                not found.proved and (pair.is_edited or grounds.changed)
            ):
                self._doubtful.add(place)
            yield found
        yield from (_listed(version, "new") for version in survey.added)
        yield from (_listed(version, "removed") for version in survey.removed)

    def _difference(self, pair: Pair, context: Context) -> Difference:
        """A function that returns another says nothing until that one is called."""
        found = self._compare(pair, context)
        for nested in pair.nested() if found.verdict == "unverified" else ():
            if (inner := self._compare(nested, context)).verdict == "changed":
                return inner
        return found

    def _context(self, pair: Pair, is_exposed: bool) -> Context:
        survey, old, new = self._survey, pair.old, pair.new
        own = survey.grounds[place := place_of(new)]
        below = closure([place], lambda other: survey.grounds[other].functions)
        edited = [p for b in below[1:] if (p := self._pairs.get(b)) and not p.has_same_code]
        changed = {name: codes for b in below for name, codes in survey.grounds[b].changed.items()}
        leads = own.functions & self._doubtful if is_exposed and pair.has_same_code else ()
        # The old body would meet the new values of its constants, and so hide their change.
        has_own_data = any(before for before, _ in own.changed.values())
        return Context(
            names=frozenset(name.rpartition(".")[2] for _, name in (*own.changed, *leads)),
            codes=[
                *(code for codes in changed.values() for code in codes),
                *(version.code for p in edited for version in (p.old, p.new)),
            ],
            discounts_helpers=place in self._reached
            and not has_own_data
            and (old.signature, old.wrapper) == (new.signature, new.wrapper),
            edited_tests=[
                test
                for test, words in survey.edited_tests.items()
                if not words.isdisjoint(new.target.name.split("."))
            ],
            has_new_wrapper=old.wrapper != new.wrapper and old.signature == new.signature,
            old_tests=survey.old_tests,
            new_tests=survey.new_tests,
        )


def _listed(version: Version, status: Status) -> Difference:
    path, name = place_of(version)
    return Difference(
        function=name,
        file=path,
        line=version.line,
        verdict="unverified",
        reason=f"{status} function, with nothing to compare it with",
        status=status,
        target=version.target if status == "new" else None,
        cause="no-counterpart",
    )
