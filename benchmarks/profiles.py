"""Fit the shipped profiles, on development tasks alone."""

from collections.abc import Callable
from dataclasses import replace

from candor.calibration.calibrate import calibrated
from candor.calibration.fitting import fit, fit_pair, weighted_readings
from candor.calibration.levels import suggestion_levels, task_levels
from candor.calibration.records import Record
from candor.core.settings import Settings
from candor.decision.profile import FORMAT, PIPELINE, SHIPPED, Ensemble, Profile, sampling_of
from corpus import DEVELOPMENT, PACKAGES, SMOL, Part, gather, parser_for
from suites import MODEL

Parts = dict[Part, list[Record]]

# Six recorded models share their tasks, and would otherwise drown the one small model.
_RECORDED_WEIGHT = 1 / 3
# What given candidates lack.
_OF_THE_MODEL = ("lexical", "plans", "failed_tests", "held_conditions", "broken_conditions")


def where(parts: Parts, wanted: Callable[[Part], bool]) -> list[Record]:
    return [record for part, records in parts.items() if wanted(part) for record in records]


def as_given(record: Record) -> Record:
    unmeasured = dict.fromkeys(_OF_THE_MODEL)
    return replace(
        record,
        selected=tuple(replace(r, features=r.features | unmeasured) for r in record.selected),
    )


def general_profile(parts: Parts) -> Profile:
    parts = {part: records for part, records in parts.items() if part.split == DEVELOPMENT}
    readings = [
        pair
        for part, records in parts.items()
        for pair in weighted_readings(records, 1 if part.model == SMOL else _RECORDED_WEIGHT)
    ]
    pooled = fit(readings, Ensemble(0, {}), stiffness=1)
    anchored, other = fit_pair(readings, (pooled, pooled), stiffness=4)
    models = dict.fromkeys(part.model for part in parts)
    basis = (
        "other tasks than yours: seven models on HumanEval+ and MBPP+, and functions of packages"
    )
    profile = Profile(FORMAT, PIPELINE, "", "", {}, "", basis, anchored, other, {})
    sources = [where(parts, lambda p, m=m: p.model == m and p.suite != PACKAGES) for m in models]
    sources.append(
        list(
            map(as_given, where(parts, lambda part: part.model == SMOL and part.suite != PACKAGES))
        )
    )
    sources.append(where(parts, lambda part: part.suite == PACKAGES))
    sources = list(filter(None, sources))
    levels = {
        "suggestions": suggestion_levels(profile, sources),
        "tasks": task_levels(profile, sources),
    }
    return replace(profile, levels=levels)


def smol_profile(parts: Parts, general: Profile, testing: list[Record] | None = None) -> Profile:
    learning = where(parts, lambda part: (part.model, part.split) == (SMOL, DEVELOPMENT))
    basis = (
        f"other tasks than yours: this model on {len(learning)} from HumanEval+, MBPP+ and packages"
    )
    base = replace(
        general, model=MODEL, language="Python", sampling=sampling_of(Settings()), basis=basis
    )
    return calibrated(base, learning, testing or [])


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    arguments.only = [DEVELOPMENT]
    general = general_profile(parts := gather(arguments))
    (SHIPPED / "general.json").write_bytes(general.to_json())
    (SHIPPED / "smollm2-1.7b.json").write_bytes(smol_profile(parts, general).to_json())


if __name__ == "__main__":
    main()
