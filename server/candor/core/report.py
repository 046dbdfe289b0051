"""What Candor has to say about one function."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from candor.core.attempt import Attempt
from candor.core.overview import Overview
from candor.core.sampling import Sample
from candor.core.table import Outcome
from candor.core.target import Candidate, Example, Probe

Verdict = Literal["suggest", "ask", "abstain", "unverified"]
# Stable: editors show these as diagnostic codes, and the docs have a section for each.
Cause = Literal[
    "suggested",
    "question",
    "no-intent",
    "no-candidate",
    "example-failed",
    "contract-failed",
    "contradiction",
    "bad-format",
    "disagreement",
    "weak-evidence",
    "too-risky",
    "not-deterministic",
    "side-effect",
    "not-run",
]


@dataclass(frozen=True)
class Uncertainty:
    """Each from 0 to 1, or None where it could not be measured."""

    lexical: float | None = None
    algorithmic: float | None = None
    functional: float | None = None


@dataclass(frozen=True)
class Option:
    label: str
    outcome: Outcome
    votes: int


@dataclass(frozen=True)
class Question:
    probe: Probe
    options: tuple[Option, ...]
    # The docstring's words, if its first option was read from them.
    prose: str = ""
    # Why it is worth asking.
    why: str = "Candidates disagree."

    @property
    def call(self) -> str:
        return self.probe.one_line

    @property
    def outcomes(self) -> list[Outcome]:
        return [option.outcome for option in self.options]


@dataclass(frozen=True)
class Row:
    """One call, and what the best candidate does on it."""

    probe: Probe
    outcome: Outcome
    result: str
    # Candidates differ here, and the model's reading of the docstring chose this result.
    is_assumed: bool = False

    @property
    def call(self) -> str:
        return self.probe.one_line


@dataclass(frozen=True)
class Alternative:
    """Another behaviour that passes the guards, and an input that tells it from the best."""

    candidate: Candidate
    votes: int
    call: str
    outcome: str
    best_outcome: str


@dataclass(frozen=True)
class Judgement:
    """How one of the candidates that were handed in fared."""

    # None if it could not be run, or if nothing that the user said judges it.
    passed: bool | None
    reason: str
    # The call or test that it fails.
    call: str | None = None
    is_best: bool = False
    # It breaks no guard, but on this call it does not do as the best does.
    differs_on: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {name.removeprefix("is_"): value for name, value in asdict(self).items()}


@dataclass(frozen=True)
class Postcondition:
    expression: str
    # `observed` was mined from this code, so it describes the code and not the intent.
    status: Literal["proved", "held", "observed"]
    origin: Literal["contract", "drawn", "mined"]
    inputs: int
    # The share of spoiled results and rival behaviours that it rejects.
    completeness: float | None = None
    counterexample: str | None = None
    # The sizes that a proof covers, such as "lists of up to 4 items", if not all.
    bound: str | None = None


@dataclass(frozen=True)
class Checks:
    """What was run."""

    candidates: int = 0
    passing: int = 0
    agreeing: int = 0
    inputs: int = 0
    examples: int = 0
    examples_passed: int = 0
    # Results that the model is sure of from the documentation alone.
    tests: int = 0
    tests_passed: int = 0
    # The user's postconditions that it met.
    contracts: int = 0

    @property
    def is_anchored(self) -> bool:
        """Whether something that the user said of the result was checked."""
        return bool(self.examples_passed or self.contracts)


@dataclass(frozen=True)
class Report:
    function: str
    verdict: Verdict
    cause: Cause
    reason: str
    # The one thing that the user could do next.
    remedy: str = ""
    best: Candidate | None = None
    code: str | None = None
    p_correct: float | None = None
    guarantee: Literal["certified", "estimated", "none"] = "none"
    # What the probability rests on.
    basis: str = ""
    uncertainty: Uncertainty = Uncertainty()
    postconditions: tuple[Postcondition, ...] = ()
    # The least certain first.
    behaviour: tuple[Row, ...] = ()
    # Kinds of input that the docstring does not seem to allow, on which candidates differ.
    unspecified: tuple[str, ...] = ()
    question: Question | None = None
    checks: Checks = Checks()
    alternatives: tuple[Alternative, ...] = ()
    # One for each candidate that was handed in.
    judgements: tuple[Judgement, ...] = ()
    failed_example: Example | None = None
    unusable: tuple[tuple[Example, str], ...] = ()
    # Doctests that are met by value alone, each with the output that `doctest` would accept.
    misspelled: tuple[tuple[Example, str], ...] = ()
    # What the best candidate tried to do outside the sandbox.
    effects: tuple[str, ...] = ()
    model: str = ""
    # Kept so that an answered question can be decided without sampling again.
    samples: tuple[Sample, ...] = field(default=(), repr=False)
    likelihoods: Mapping[str, dict[str, float]] = field(default_factory=dict, repr=False)
    attempts: tuple[Attempt, ...] = field(default=(), repr=False)
    rounds: int = 0
    overview: Overview | None = field(default=None, repr=False)
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def tokens(self) -> int:
        """What the model generated for it."""
        return sum(sample.cost for sample in self.samples)

    def as_json(self) -> dict[str, Any]:
        question = self.question and {
            "call": self.question.call,
            "options": [option.label for option in self.question.options],
        }
        return {
            "function": self.function,
            "verdict": self.verdict,
            "reason": self.reason,
            "code": self.code,
            "p_correct": self.p_correct,
            "guarantee": self.guarantee,
            "basis": self.basis,
            "uncertainty": asdict(self.uncertainty),
            "postconditions": list(map(asdict, self.postconditions)),
            "behaviour": [
                {"call": row.call, "result": row.result, "assumed": row.is_assumed}
                for row in self.behaviour
            ],
            "unspecified": list(self.unspecified),
            "question": question if self.verdict == "ask" else None,
            "wanted_example": question if self.verdict == "abstain" else None,
            "unconfirmed_example": question if self.verdict == "suggest" else None,
            "cause": self.cause,
            "remedy": self.remedy,
            "candidates": [judgement.as_json() for judgement in self.judgements],
            "checks": asdict(self.checks),
            "unusable_examples": [
                {"line": example.line, "example": example.text, "reason": why}
                for example, why in self.unusable
            ],
            "misspelled_examples": [
                {"line": example.line, "example": example.text, "output": output}
                for example, output in self.misspelled
            ],
            "effects": list(self.effects),
            "model": self.model,
            "tokens": self.tokens,
            "seconds": {stage: round(spent, 3) for stage, spent in self.seconds.items()},
        }
