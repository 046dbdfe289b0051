"""`candor diff`."""

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from candor.core.difference import Difference
from candor.core.errors import InputError
from candor.core.settings import Settings
from candor.core.text import shorten
from candor.features.diff import review
from candor.frontends.cli.display import progress
from candor.frontends.cli.sarif import diff_sarif
from candor.models.choose import open_model
from candor.project.git import GitError

_MOST_CALLERS = 8


def diff(arguments: argparse.Namespace, settings: Settings) -> int:
    notes: list[str] = []

    def skip(note: str) -> None:
        notes.append(note)
        print(f"candor: {shorten(note, 2000)}", file=sys.stderr)

    paths, revision = arguments.paths or [review.root_of(Path())], arguments.revision
    found: list[Difference] = []
    with ExitStack() as cleanup:
        is_named = settings.model != "none" and (settings.model != "auto" or settings.endpoint)
        model = cleanup.enter_context(closing(open_model(settings))) if is_named else None
        is_plain = not (arguments.json or arguments.sarif)
        monitor = cleanup.enter_context(progress("diff", quiet=True, may_ask=is_plain))
        try:
            for difference in review.diff(
                paths, revision, arguments.staged, settings, monitor, model=model, skip=skip
            ):
                found.append(difference := _relative(difference))
                if not arguments.sarif:
                    print(_text(difference) if is_plain else json.dumps(difference.as_json()))
                    sys.stdout.flush()
        except GitError as error:
            if os.path.exists(revision) and repr(revision) in str(error):
                raise InputError(f"{error} To compare one path, give --paths {revision}.") from None
            raise
    if arguments.sarif:
        print(json.dumps(diff_sarif(found, notes), indent=1))
    kinds = Counter(d.status if d.cause == "no-counterpart" else d.verdict for d in found)
    summary = ", ".join(f"{number} {kind}" for kind, number in kinds.items())
    print(summary or f"No function differs from {shorten(revision)}.", file=sys.stderr)
    return _status(found, notes)


def _relative(found: Difference) -> Difference:
    old_file = found.old_file and Path(os.path.relpath(found.old_file))
    return replace(found, file=Path(os.path.relpath(found.file)), old_file=old_file)


def _text(found: Difference) -> str:
    lines = [f"{found.file}:{found.line}: {found.function}: {found.verdict}: {found.reason}"]
    if found.verdict == "same" or found.cause == "no-counterpart":
        lines = [f"{found.file}:{found.line}: {found.function}: {found.reason}"]
    lines += [f"was named {found.old_name}"] * bool(found.old_name)
    lines += [f"was in {found.old_file}"] * bool(found.old_file)
    lines += [f"its signature was {found.old_signature}"] * bool(found.old_signature)
    if callers := found.callers:
        more = f" and {len(callers) - _MOST_CALLERS} more" * (len(callers) > _MOST_CALLERS)
        lines.append(f"reaches {', '.join(callers[:_MOST_CALLERS])}{more}")
    return "\n    ".join(shorten(line, 2000) for line in lines)


def _status(found: Sequence[Difference], notes: Sequence[str]) -> int:
    if any(difference.verdict == "changed" for difference in found):
        return 1
    causes = {difference.cause for difference in found} - {"no-counterpart"}
    return 3 if causes == {"not-run"} or (notes and not causes) else 0
