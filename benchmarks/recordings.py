"""Keep what a model drew, so that other benchmarks and later runs need no model."""

import argparse
import hashlib
import json
import lzma
import sys
from collections import Counter, defaultdict
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from candor.core.progress import ProgressMonitor
from candor.core.sampling import Batch, Branch, Kind, Sample, Token
from candor.core.settings import Settings
from candor.models.choose import open_model
from suites import MODEL, SMALLER_MODEL, WEAKER_MODEL

COMMITTED = {
    MODEL: "smollm3.jsonl.xz",
    SMALLER_MODEL: "smollm2.jsonl.xz",
    WEAKER_MODEL: "smollm2-360m.jsonl.xz",
}
# The committed bodies were cut off here, and also answer a request that allows longer ones.
_KEYED_TOKENS = 256


class Archive:
    """A recorded line holds one scored text, or one kind's rows, under a hash of the question.

    What is missing is drawn and added to the `growing` file, which processes may share. Without
    one, no model is used, and a missing answer is counted and left empty.
    """

    def __init__(self, settings: Settings, growing: Path | None = None) -> None:
        self._model, self._path = open_model(settings), growing
        self._entries: dict[str, list[Any]] = {}
        self.misses = 0
        committed = Path(__file__).with_name(COMMITTED.get(settings.model, "none"))
        lines = lzma.decompress(committed.read_bytes()) if committed.exists() else b""
        lines += growing.read_bytes() if growing and growing.exists() else b""
        for line in lines.splitlines():
            # A line that an interrupt cut short is drawn again.
            with suppress(ValueError):
                entry = json.loads(line)
                self._entries[entry["key"]] = entry["rows"]

    @property
    def name(self) -> str:
        return self._model.name

    def draw(self, batch: Batch, monitor: ProgressMonitor) -> Generator[Sample]:
        """Draws every row, then yields the shortest first, as they would have finished."""
        self.misses += not parts_of(batch).keys() <= self._entries.keys()
        self.fetch([batch])
        samples = []
        for place, (key, branches) in enumerate(parts_of(batch).items()):
            rows = (_sample(branches[0].kind, *row) for row in self._entries.get(key, ()))
            samples += [replace(row, index=place) if branches[0].forced else row for row in rows]
        for sample in sorted(samples, key=lambda sample: (sample.cost, sample.kind, sample.index)):
            monitor.check()
            yield sample

    def fetch(self, batches: list[Batch]) -> None:
        """Draw what they lack as one batch, which keeps every place of a step busy."""
        owners, branches, wanted = defaultdict(list), [], Counter()
        for batch in batches:
            for key, part in parts_of(batch).items():
                if self._path and key not in self._entries and key not in wanted:
                    wanted[key] = sum(branch.count for branch in part)
                    owners[part[0].kind] += [(key, batch, row) for row in range(wanted[key])]
                    branches += [replace(b, prefill=batch.opening + b.prefill) for b in part]
        if not branches:
            return
        drawn, joined = defaultdict(list), replace(batches[0], opening="", branches=(*branches,))
        for sample in self._model.draw(joined, ProgressMonitor()):
            key, batch, row = owners[sample.kind][sample.index]
            drawn[key].append(replace(sample, index=row))
            if len(drawn[key]) == wanted[key]:
                self._keep(key, batch, drawn[key])

    def _keep(self, key: str, batch: Batch, samples: list[Sample]) -> None:
        self._entries[key] = rows = list(map(_row, samples))
        entry = {"key": key, "subject": batch.subject, "kind": samples[0].kind, "rows": rows}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab", buffering=0) as file:
            file.write(b"\n" + json.dumps(entry, separators=(",", ":")).encode())

    def close(self) -> None:
        self._model.close()


class Live(Archive):
    """Always draws, at the pace of a real request, and records the rows that were waited for."""

    def draw(self, batch: Batch, monitor: ProgressMonitor) -> Generator[Sample]:
        drawn = []
        try:
            with closing(self._model.draw(batch, monitor)) as samples:
                for sample in samples:
                    drawn.append(sample)
                    yield sample
        finally:
            for place, (key, (branch, *_)) in enumerate(parts_of(batch).items()):
                own = [s for s in drawn if s.kind == branch.kind]
                if (
                    own := [s for s in own if s.index == place or not branch.forced]
                ) and self._path:
                    self._keep(key, batch, own)


class Resumed(Live):
    """Replays what was recorded, and draws the rest as a real request would."""

    def draw(self, batch: Batch, monitor: ProgressMonitor) -> Generator[Sample]:
        is_due = self._path and not parts_of(batch).keys() <= self._entries.keys()
        return (Live if is_due else Archive).draw(self, batch, monitor)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--record", type=Path, metavar="FILE", help="draw what is missing into this"
    )
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--threads", type=int, default=0)


def settings_of(arguments: argparse.Namespace, **others: Any) -> Settings:
    """No clock may end a request, or a replay would take another path than its recording."""
    fixed = {"interpreter": sys.executable, "threads": arguments.threads, "budget_seconds": 1e5}
    return Settings(model=arguments.model, **fixed, **others)


def parts_of(batch: Batch) -> dict[str, list[Branch]]:
    kinds, parts = defaultdict(list), {}
    for branch in batch.branches:
        if branch.forced:
            parts[_hashed(batch.message, batch.opening + branch.prefill, branch.forced)] = [branch]
        else:
            kinds[branch.kind].append(branch)
    for kind, branches in kinds.items():
        rows = [
            (b.count, min(b.max_tokens, _KEYED_TOKENS), b.temperature, b.prefill + b.begun)
            for b in branches
        ]
        parts[_hashed(kind, batch.seed, batch.round, batch.message, batch.opening, rows)] = branches
    return parts


def _hashed(*question: object) -> str:
    return hashlib.sha256(json.dumps(question).encode()).hexdigest()[:20]


def _row(sample: Sample) -> list[Any]:
    tokens = sample.tokens and [
        (token.text, round(token.logprob, 3), round(token.entropy, 3)) for token in sample.tokens
    ]
    return [sample.index, sample.text, sample.continues, sample.cut_off, tokens]


def _sample(
    kind: Kind, index: int, text: str, continues: bool, cut_off: bool, tokens: list[Any] | None
) -> Sample:
    read = None if tokens is None else tuple(Token(*token) for token in tokens)
    return Sample(kind, index, text, continues, cut_off, read)
