"""Fit the shipped profiles, on development tasks alone."""

from collections.abc import Callable
from dataclasses import replace

from candor.calibration.calibrate import calibrated
from candor.calibration.fitting import fit, fit_pair, weighted_readings
from candor.calibration.levels import suggestion_levels, task_levels
from candor.calibration.records import Record
from candor.core.settings import Settings
from candor.decision.profile import FORMAT, PIPELINE, SHIPPED, Ensemble, Profile, sampling_of
from corpus import ANSWERED, BEST, DEVELOPMENT, DRAWN, RECORDED, SMOL, Part, gather, parser_for

Parts = dict[Part, list[Record]]

# What given candidates lack.
_OF_THE_MODEL = ("lexical", "survival", "regret", "surprise")
_FILES = {BEST: "smollm3-3b.json", SMOL: "smollm2-1.7b.json"}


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
        for pair in weighted_readings(records)
        if pair[0].features["answered"] == (part.suite == ANSWERED)
    ]
    pooled = fit(readings, Ensemble(0, {}), stiffness=1)
    anchored, other = fit_pair(readings, (pooled, pooled), stiffness=4)
    basis = "other tasks than yours: nine models on everyday functions, puzzles and packages"
    profile = Profile(FORMAT, PIPELINE, "", "", {}, "", basis, anchored, other, {})
    first = {part: records for part, records in parts.items() if part.suite != ANSWERED}
    sources = [where(first, lambda part, model=model: part.model == model) for model in DRAWN]
    sources += [
        list(map(as_given, where(first, lambda part: part.model == SMOL))),
        where(first, lambda p: p.model in RECORDED),
    ]
    levels = {
        "suggestions": suggestion_levels(profile, sources),
        "tasks": task_levels(profile, sources),
    }
    return replace(profile, levels=levels)


def own_profile(model: str, parts: Parts, general: Profile) -> Profile:
    learning = where(parts, lambda part: (part.model, part.split) == (model, DEVELOPMENT))
    tasks = len({record.task for record in learning})
    kind = (
        "everyday functions and puzzles" if model == BEST else "puzzles and functions of packages"
    )
    basis = f"other tasks than yours: this model on {tasks} {kind}"
    base = replace(general, model=DRAWN[model], sampling=sampling_of(Settings()), basis=basis)
    return calibrated(base, learning, [])


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    arguments.only = [DEVELOPMENT]
    general = general_profile(parts := gather(arguments))
    (SHIPPED / "general.json").write_bytes(general.to_json())
    for model, file in _FILES.items():
        (SHIPPED / file).write_bytes(own_profile(model, parts, general).to_json())


if __name__ == "__main__":
    main()
