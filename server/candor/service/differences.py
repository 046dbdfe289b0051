"""What the latest review of the user's changes found, and what they can do about it."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from candor.core.difference import Difference
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Source
from candor.core.text import Edit, words_in
from candor.languages.base import Function
from candor.languages.choose import language_of
from candor.project.files import SourceFile
from candor.service.dialogue import can_be_example
from candor.service.results import Note

type Key = tuple[Path | None, tuple[str, int]]


class Differences:
    """By file, not by document, since a review covers files that are opened only later."""

    def __init__(self) -> None:
        self.notes: dict[Key, Note[Difference]] = {}

    def of(self, function: Function) -> Difference | None:
        """None once it, or code that it calls, has been edited."""
        note = self.notes.get(_key(function))
        stands = note and note.is_about(function) and note.is_fresh(function)
        return note.outcome if note and stands else None

    def replace(self, under: Path, notes: Mapping[Key, Note[Difference]]) -> None:
        kept = (key for key in self.notes if key[0] and not key[0].is_relative_to(under))
        self.notes = {key: self.notes[key] for key in kept} | dict(notes)

    def dismiss(self, function: Function) -> None:
        self.notes.pop(_key(function), None)


def _key(function: Function) -> Key:
    return function.source.path, function.target.key


def compare(
    under: Path, unsaved: Mapping[Path, str], settings: Settings, monitor: ProgressMonitor
) -> tuple[list[Difference], list[str], dict[Key, Note[Difference]]]:
    """With `HEAD`, and with no model. The strings say why files were left out."""
    from candor.features.diff.review import diff

    skipped: list[str] = []
    found = list(diff([under], "HEAD", False, settings, monitor, unsaved, skip=skipped.append))
    return found, skipped, _notes(found, unsaved)


def _notes(found: Iterable[Difference], unsaved: Mapping[Path, str]) -> dict[Key, Note[Difference]]:
    notes, sources = {}, dict[Path, Source]()
    for difference in found:
        path, target = difference.file.resolve(), difference.target
        if target is None:
            continue
        language = language_of(path)
        if path not in sources:
            text = unsaved[path] if path in unsaved else SourceFile.read(path, language).text
            sources[path] = Source(text, path, unsaved=unsaved)
        # The file may have been written meanwhile.
        if target in language.targets(sources[path].text):
            function = language.open(sources[path], target)
            notes[_key(function)] = Note.of(difference, function)
    return notes


def keeping(function: Function, difference: Difference) -> list[Edit]:
    """The new behaviour as an example. Empty if it cannot be one, or that call has one already."""
    witness = difference.witness
    if witness is None or witness.probe.is_test or not can_be_example(witness.new):
        return []
    if any(witness.probe.source == e.probe.source for e in function.spec.stated_examples):
        return []
    return function.answers.add_outcome(witness.probe, witness.new, [witness.old, witness.new])


def restoring(function: Function, difference: Difference) -> list[Edit]:
    """The old body. Empty if the change lies elsewhere, or that body no longer fits."""
    old = difference.old_body
    if old is None or difference.status != "edited" or difference.old_signature:
        return []
    old_name = (difference.old_name or "").rpartition(".")[2]
    calls_old_name = old_name != function.target.short_name and old_name in words_in(old.body)
    return [] if calls_old_name else function.bodies.edits(old)
