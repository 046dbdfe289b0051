"""Keep what a model drew, so that other benchmarks and later runs need no model."""

import argparse
import hashlib
import json
import lzma
import sys
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from candor.core.progress import ProgressMonitor
from candor.core.sampling import Batch, Kind, Sample, Token
from candor.core.settings import Settings
from candor.models.choose import open_model
from suites import MODEL, WEAKER_MODEL

COMMITTED = {MODEL: "smollm2.jsonl.xz", WEAKER_MODEL: "smollm2-360m.jsonl.xz"}
# The committed bodies were cut off here, and also answer a request that allows longer ones.
_KEYED_TOKENS = 256


class Archive:
    """A recorded line holds the rows of one kind from one batch, under a hash of the question.

    What is missing is drawn and added to the `growing` file, which processes may share. Without
    one, no model is used, and a missing answer is counted and left empty.
    """

    def __init__(self, settings: Settings, growing: Path | None = None) -> None:
        self._model, self._path = open_model(settings), growing
        self._entries: dict[str, list[Any]] = {}
        self.misses = 0
        committed = Path(__file__).with_name(COMMITTED[settings.model])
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
        keys = {branch.kind: key_of(batch, branch.kind) for branch in batch.branches}
        missing = tuple(b for b in batch.branches if keys[b.kind] not in self._entries)
        self.misses += bool(missing)
        if missing and self._path:
            with closing(self._model.draw(replace(batch, branches=missing), monitor)) as drawing:
                drawn = list(drawing)
            for kind in {sample.kind for sample in drawn}:
                self.keep(batch, kind, [sample for sample in drawn if sample.kind == kind])
        samples = [
            _sample(k, *row) for k, key in keys.items() for row in self._entries.get(key, ())
        ]
        for sample in sorted(samples, key=lambda sample: (sample.cost, sample.kind, sample.index)):
            monitor.check()
            yield sample

    def keep(self, batch: Batch, kind: Kind, samples: list[Sample]) -> None:
        key = key_of(batch, kind)
        self._entries[key] = rows = list(map(_row, samples))
        entry = {"key": key, "subject": batch.subject, "kind": kind, "rows": rows}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab", buffering=0) as file:
            file.write(b"\n" + json.dumps(entry, separators=(",", ":")).encode())

    def close(self) -> None:
        self._model.close()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--record", type=Path, metavar="FILE", help="draw what is missing into this"
    )
    parser.add_argument("--threads", type=int, default=0)


def settings_of(arguments: argparse.Namespace, **others: Any) -> Settings:
    """No clock may end a request, or a replay would take another path than its recording."""
    fixed = {"interpreter": sys.executable, "threads": arguments.threads, "budget_seconds": 1e5}
    return Settings(model=MODEL, **fixed, **others)


def key_of(batch: Batch, kind: Kind) -> str:
    rows = [
        (b.count, min(b.max_tokens, _KEYED_TOKENS), b.temperature, b.prefill + b.begun)
        for b in batch.branches
        if b.kind == kind
    ]
    question = json.dumps([kind, batch.seed, batch.round, batch.message, batch.opening, rows])
    return hashlib.sha256(question.encode()).hexdigest()[:20]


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
