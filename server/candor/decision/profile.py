"""What a calibration found, as versioned JSON, and the choice of one for a request."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import platformdirs
from pydantic import TypeAdapter, ValidationError

from candor.core.errors import InputError
from candor.core.settings import Settings
from candor.decision.uncertainty.clusters import Filter
from candor.models.local.source import find_on_disk, weight_files

FORMAT = 1
# Raise it with any change to prompts, inputs, features or the rule: bounds do not carry over.
PIPELINE = 5
SHIPPED = Path(__file__).with_name("profiles")
# The weights of SmolLM2-1.7B, the smallest model with a profile of its own.
_USUAL_BYTES = 3.4e9
_SAMPLING = (
    *("endpoint", "samples", "rounds", "retry"),
    *("budget_tokens", "body_tokens", "proof_seconds", "context_tokens"),
)


@dataclass(frozen=True)
class Term:
    weight: float
    # The feature's usual value. One that was not measured is taken to have it.
    centre: float


@dataclass(frozen=True)
class Ensemble:
    """A logistic model."""

    intercept: float
    terms: dict[str, Term]

    def chance(self, features: Mapping[str, float | None]) -> float:
        known = ((term, features.get(name)) for name, term in self.terms.items())
        score = self.intercept + sum(t.weight * (x - t.centre) for t, x in known if x is not None)
        return (1 + math.tanh(score / 2)) / 2


@dataclass(frozen=True)
class Level:
    """The least score at which to go ahead, for one risk."""

    risk: float
    threshold: float
    certified: bool
    # Only where the score is that of CodeRefuser.
    filter: Filter | None = None


@dataclass(frozen=True)
class Profile:
    format: int
    pipeline: int
    # Empty in the general profile.
    model: str
    language: str
    sampling: dict[str, str | int | float]
    # The repository that it was calibrated on, or empty for a file of tasks.
    repository: str
    # What it rests on, as the end of a sentence.
    basis: str
    with_examples: Ensemble
    without_examples: Ensemble
    # By rising risk, for each value of the setting criterion.
    levels: dict[str, list[Level]]

    def chance(self, features: Mapping[str, float | None]) -> float:
        ensemble = self.with_examples if features.get("examples") else self.without_examples
        return ensemble.chance(features)

    def level(self, criterion: str, risk: float) -> Level | None:
        return next((one for one in reversed(self.levels[criterion]) if one.risk <= risk), None)

    def lowest_certified(self, criterion: str) -> float | None:
        return next((level.risk for level in self.levels[criterion] if level.certified), None)

    def why_not_certifying(self, settings: Settings) -> str:
        """Empty if it was calibrated on requests like those with these settings."""
        if self.pipeline != PIPELINE:
            return (
                f"version {self.pipeline} of the pipeline made it, and version {PIPELINE} reaches "
                "other verdicts, so its bound no longer holds"
            )
        return "" if self.sampling == sampling_of(settings) else "it was made with other settings"

    def to_json(self) -> bytes:
        return _SCHEMA.dump_json(self, indent=1, exclude_none=True) + b"\n"


_SCHEMA = TypeAdapter(Profile)


def sampling_of(settings: Settings) -> dict[str, str | int | float]:
    """The endpoint is hashed, since a URL may hold a password."""
    values = {name: getattr(settings, name) for name in _SAMPLING}
    values["retry"] = "steps" if settings.retries_in_steps else settings.retry
    return values | {"endpoint": settings.endpoint and _digest(settings.endpoint)}


def own_path(model: str, language: str, repository: str) -> Path:
    name = _digest(json.dumps([model, language, repository]))
    return platformdirs.user_data_path("candor") / "profiles" / f"{name}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def find_profile(model: str, language: str, file: Path | None) -> tuple[Profile, bool]:
    """The nearest that there is, and whether it is the user's own."""
    places = [*map(str, file.parents if file else ()), ""] if model else []
    paths = (own_path(model, language, place) for place in places)
    own = [read_profile(path) for path in paths if path.exists()]
    if own:
        return min(own, key=lambda profile: profile.pipeline != PIPELINE), True
    return shipped_profile(model), False


def shipped_profile(model: str) -> Profile:
    shipped = {p.model: p for p in map(read_profile, SHIPPED.glob("*.json"))}
    return shipped.get(model) or _for_its_size(shipped[""], model)


def _for_its_size(general: Profile, model: str) -> Profile:
    """A tiny model's wrong candidates pass and agree, so its odds shrink with its weights."""
    source = find_on_disk(model) if model else None
    size = sum(file.stat().st_size for file in weight_files(source.folder)) if source else 0
    if not 0 < size < _USUAL_BYTES:
        return general
    anchored, other = (
        replace(ensemble, intercept=ensemble.intercept + math.log(size / _USUAL_BYTES))
        for ensemble in (general.with_examples, general.without_examples)
    )
    return replace(general, with_examples=anchored, without_examples=other)


def read_profile(path: Path) -> Profile:
    remedy = "Delete it, or run `candor calibrate` again."
    try:
        profile = _parsed(path.read_bytes())
    except (OSError, ValidationError) as error:
        raise InputError(
            f"The profile {path} is damaged or from a later Candor. {remedy}"
        ) from error
    if profile.format != FORMAT or profile.levels.keys() != {"suggestions", "tasks"}:
        raise InputError(f"The profile {path} has a format that this Candor cannot read. {remedy}")
    return profile


@lru_cache(maxsize=16)
def _parsed(data: bytes) -> Profile:
    return _SCHEMA.validate_json(data)
