"""Requests in the form that this server takes, learned from what it refuses."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from candor.models.remote.refusal import RefusalError

_TOP_P = 0.95
_ALTERNATIVES = 20
_FEWER_ALTERNATIVES = 5
# Parameters that we can do without, the least useful first, and how refusals name them.
_OPTIONAL = {
    "top_k": r"\btop_k\b",
    "min_p": r"\bmin_p\b",
    "n": r"(?<![\w\\])n(_cmpl)?\b|one completion choice|candidate_?count|(one|multiple) candidate",
    "logprobs": r"logprobs",
    "seed": r"\bseed\b",
    "top_p": r"\btop_p\b",
    "temperature": r"\btemperature\b",
    "stream_options": r"stream_options|include_usage",
    "stream": r"\bstream\b",
}


@dataclass(frozen=True)
class Question:
    message: str
    count: int
    max_tokens: int
    temperature: float
    seed: int
    wants_logprobs: bool = False


class Dialect:
    def __init__(self) -> None:
        # Whether the server gives several choices for one request. None until it has shown.
        self.takes_n: bool | None = None
        # Set once a reply has spent tokens on reasoning.
        self.shows_reasoning = False
        # Set once the server has spent tokens that it did not show, or has said that it may.
        self.hides_reasoning = False
        self._refused: set[str] = set()
        self._alternatives = _ALTERNATIVES

    def body(self, model: str, question: Question) -> dict[str, object]:
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        body: dict[str, object] = {
            "model": model,
            "messages": [{"role": "user", "content": question.message}],
            "stream": True,
            limit: question.max_tokens,
            "temperature": question.temperature,
            "seed": question.seed,
            "top_p": _TOP_P,
            # llama.cpp's defaults for these two narrow the sampling, which inflates agreement.
            "top_k": 0,
            "min_p": 0,
        }
        if "stream" not in self._refused:
            body["stream_options"] = {"include_usage": True}
        if question.count > 1:
            body["n"] = question.count
        if question.wants_logprobs and "logprobs" not in self._refused:
            body |= {"logprobs": True, "top_logprobs": self._alternatives}
        return {name: value for name, value in body.items() if name not in self._refused}

    def learn(self, refusal: RefusalError, sent: Mapping[str, object]) -> bool:
        """Give up what the refusal names. False when no other form of request would help."""
        if refusal.status not in (400, 403, 422, 500) or not refusal.may_be_about_form:
            return False
        patterns = {"max_tokens": r"max_completion_tokens|^max_tokens$", **_OPTIONAL}
        named = (
            name
            for words in (refusal.parameter, refusal.words)
            for name, pattern in patterns.items()
            if name in sent and re.search(pattern, words, re.I)
        )
        match next(named, None):
            case None:
                return False
            case "n":
                self.takes_n = False
            case "logprobs" if sent["top_logprobs"] == _ALTERNATIVES:
                self._alternatives = _FEWER_ALTERNATIVES
            case name:
                self._refused.add(name)
                # OpenAI's reasoning models give themselves away by refusing it.
                self.hides_reasoning |= name == "max_tokens"
        return True
