"""Ask for specifications of the format that a docstring describes."""

from dataclasses import replace
from functools import partial

from candor.core.sampling import Batch, Branch
from candor.features.prompts.batches import Prompt
from candor.features.prompts.privacy import redact
from candor.features.request import Request

_TEMPERATURE = 0.7


def _end(mark: str, text: str) -> int | None:
    return text.index(mark) if mark in text else None


def with_formats(batch: Batch, request: Request, prompt: Prompt) -> Batch:
    """Half as many as there are bodies, and enough to compare. Other stubs' batches stay."""
    formats = request.function.formats
    if request.is_given or not (formats and (asking := formats.prompt)):
        return batch
    branch = Branch(
        kind="format",
        count=max(2, request.settings.samples // 2),
        max_tokens=asking.max_tokens,
        temperature=_TEMPERATURE,
        prefill=redact(asking.prefill),
        find_end=partial(_end, asking.end),
        chat=f"{asking.request}\n\n{prompt.stub}",
        grammar=asking.grammar,
    )
    return replace(batch, branches=(*batch.branches, branch))
