"""Record a model on many tasks, resumably, and make a profile of the records."""

import hashlib
import json
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import platformdirs
from pydantic import TypeAdapter

from candor.calibration.everyday import EverydayTask
from candor.calibration.fitting import fit_pair, weighted_readings
from candor.calibration.grading import Case
from candor.calibration.levels import suggestion_levels, task_levels
from candor.calibration.records import Record, record
from candor.core.errors import InputError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.text import count
from candor.decision.profile import PIPELINE, Profile, sampling_of
from candor.features.spread import spread

FEWEST_TASKS = 20
# A user's few tasks move the shipped weights only a little.
_STIFFNESS = 4.0
ENTRY: TypeAdapter[tuple[str, Record | None]] = TypeAdapter(tuple[str, Record | None])


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]


def require_enough(number: int, what: str) -> None:
    if number < FEWEST_TASKS:
        raise InputError(
            f"Found {count(number, 'task')} {what}, and a calibration needs at least "
            f"{FEWEST_TASKS}. About 150 make a risk of 20% likely to be certified."
        )


def gather(
    cases: Sequence[Case], settings: Settings, cluster: str, monitor: ProgressMonitor
) -> list[Record]:
    """Each task's record is kept as soon as it is made, and never made again."""
    name = digest(settings.model, json.dumps(sampling_of(settings)), settings.seed, PIPELINE)
    path = platformdirs.user_cache_path("candor") / "calibration" / f"{name}.jsonl"
    known = read_entries(path)
    keys = [digest(case.identity) for case in cases]
    missing = {key: case for key, case in zip(keys, cases, strict=True) if key not in known}
    started, done = time.monotonic(), len(cases) - len(missing)
    monitor.report(f"{done}/{len(cases)} tasks done")
    records = spread(record, list(missing.values()), settings, cluster, monitor)
    for fresh, (made, key) in enumerate(zip(records, missing, strict=False), 1):
        known[key] = made
        add_entry(path, key, made)
        left = (time.monotonic() - started) / fresh * (len(missing) - fresh)
        monitor.report(
            f"{done + fresh}/{len(cases)} tasks done, about {math.ceil(left / 60)} min left"
        )
    return [made for key in keys if (made := known[key])]


def read_entries(path: Path) -> dict[str, Record | None]:
    entries: dict[str, Record | None] = {}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        # A line that an interrupt cut short is made again.
        with suppress(ValueError):
            entries.update([ENTRY.validate_json(line)])
    return entries


def add_entry(path: Path, key: str, made: Record | None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab", buffering=0) as file:
        file.write(b"\n" + ENTRY.dump_json((key, made), exclude_defaults=True))


def split(records: Sequence[Record], cases: Sequence[Case]) -> tuple[list[Record], list[Record]]:
    """Those to learn from, and those to test on. A task always falls on the same side."""
    learned = {case.id for case in cases if _is_learned(case)}
    return [r for r in records if r.task in learned], [r for r in records if r.task not in learned]


def _is_learned(case: Case) -> bool:
    if isinstance(case, EverydayTask):
        # Shipped weights may be fitted on these, so a certificate must not be tested on them.
        return case.is_development
    return int(digest(case.id.rpartition("/")[2]), 16) % 3 == 0


def calibrated(base: Profile, learning: Sequence[Record], testing: Sequence[Record]) -> Profile:
    priors = base.with_examples, base.without_examples
    anchored, other = fit_pair(weighted_readings(learning), priors, _STIFFNESS)
    fitted = replace(base, with_examples=anchored, without_examples=other)
    levels = {
        "suggestions": suggestion_levels(fitted, [learning], testing),
        "tasks": task_levels(fitted, [learning], testing),
    }
    return replace(fitted, levels=levels)
