"""Samples every row of a batch together."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import pairwise

import torch

from candor.core.errors import ModelError
from candor.core.progress import ProgressMonitor
from candor.core.sampling import Batch, Sample
from candor.core.text import shared_length
from candor.models.local.decoding.decoder import CHUNK, Decoder
from candor.models.local.decoding.distribution import Distribution
from candor.models.local.decoding.drafts import Drafts
from candor.models.local.decoding.row import ForcedRow, Row
from candor.models.local.decoding.text import Ids, Text
from candor.models.local.decoding.threads import Threads

# More rows than this wait for a place: they would delay the first results and gain little.
MOST_ROWS = 32
# A prompt that leaves less of the context than this is refused: most bodies would be cut off.
_LEAST_ANSWER_TOKENS = 256


class NotANumberError(ModelError):
    pass


class Engine:
    def __init__(
        self, decoder: Decoder, text: Text, context: int, longest: int | None = None
    ) -> None:
        """`context` is the user's limit on tokens, and `longest` the model's."""
        self.decoder = decoder
        self.text = text
        self.context = context
        self._longest = longest

    @torch.inference_mode()
    def draw(self, batch: Batch, monitor: ProgressMonitor) -> Iterator[Sample]:
        prompt, rows = self._prepare(batch)
        if not rows:
            return
        self.decoder.begin(self._chunks(prompt), monitor)
        drafts = Drafts(prompt)
        with closing(Threads()) as threads:
            while rows:
                threads.fit()
                running = rows[: self.decoder.fitting([row.path for row in rows[:MOST_ROWS]])]
                self._step(running, drafts, monitor)
                yield from (row.sample for row in running if row.sample)
                rows = [row for row in rows if not row.sample]

    def _prepare(self, batch: Batch) -> tuple[Ids, list[Row | ForcedRow]]:
        branches = [branch for branch in batch.branches if branch.count > 0]
        if not branches:
            return (), []
        starts = [
            self.text.start(batch.message, batch.opening + each.prefill + each.begun, each.forced)
            for each in branches
        ]
        # Every row keeps a token of its own, whose logits start it.
        shared = shared_length(*(start.ids[:-1] for start in starts))
        context = min(self.context, self._longest or self.context)
        rows: list[Row | ForcedRow] = []
        numbered: Counter[str] = Counter()
        for branch, start in zip(branches, starts, strict=True):
            taken = len(start.ids) + max(map(len, start.spellings), default=0)
            needed = taken + min(branch.max_tokens, _LEAST_ANSWER_TOKENS)
            if needed > context:
                raise ModelError(
                    f"The prompt and its answer need {needed} tokens, but the context holds "
                    f"{context}. Shorten the function's docstring, or raise the setting "
                    "context_tokens if the model allows more."
                )
            indices = range(numbered[branch.kind], numbered[branch.kind] + branch.count)
            fitted = replace(branch, max_tokens=min(branch.max_tokens, context - taken))
            kind = ForcedRow if branch.forced else partial(Row, batch)
            rows += [kind(fitted, index, self.text, start, shared) for index in indices]
            numbered[branch.kind] += branch.count
        return starts[0].ids[:shared], rows

    def _chunks(self, prompt: Ids) -> list[Ids]:
        """The template's own words come apart, since every request can reuse them."""
        bounds = {0, *range(self.text.template_length, len(prompt), CHUNK), len(prompt)}
        return [prompt[start:end] for start, end in pairwise(sorted(bounds))]

    def _step(self, rows: list[Row | ForcedRow], drafts: Drafts, monitor: ProgressMonitor) -> None:
        # A decoder that takes drafts can score a whole text in one step.
        forced = (row for row in rows if isinstance(row, ForcedRow) and self.decoder.free_rows)
        ahead = [path for row in forced for path in row.ahead()]
        paths = list(dict.fromkeys([*(row.path for row in rows), *ahead]))
        paths += drafts.extend(paths, self.decoder.free_rows - len(paths))
        logits = self.decoder.logits(paths, monitor).float().cpu()
        if logits.isnan().any():
            raise NotANumberError("The model's output is not a number. Try another model.")
        known = dict(zip(paths, logits.numpy(), strict=True))
        unconstrained: dict[Ids, Distribution] = {}
        for row in rows:
            # A draft is never accepted as such: the row samples as usual, and if it lands on a
            # drafted path, the logits for its next token are there already.
            while not row.sample and row.path in known:
                if allowed := row.allowed():
                    row.advance(Distribution(known[row.path], allowed))
                else:
                    if row.path not in unconstrained:
                        unconstrained[row.path] = Distribution(known[row.path])
                    row.advance(unconstrained[row.path])
                drafts.learn(row.path)
