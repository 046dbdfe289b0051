"""Every table about probabilities and risk, from recorded samples and with no model."""

import random
from collections import Counter
from collections.abc import Callable, Iterable
from statistics import fmean

import numpy as np
from scipy.stats import rankdata

from candor.calibration.levels import admits, suggestion_levels
from candor.calibration.records import FILTERS, Reading, Record
from candor.calibration.scores import auroc, brier_skill, calibration_error
from candor.decision.profile import Profile
from corpus import DEVELOPMENT, HELD_OUT, PACKAGES, RECORDED, SMOL, gather, parser_for
from figures import bootstrapped, share
from profiles import Parts, as_given, general_profile, smol_profile, where

RISK, SPLITS = 0.2, 100
MODELS = (SMOL, *RECORDED)


def held_out(
    parts: Parts, model: str, examples: bool | None = None, suite: str = ""
) -> list[Record]:
    return where(
        parts,
        lambda p: (
            (p.model, p.split) == (model, HELD_OUT)
            and examples in (None, p.examples)
            and suite in ("", p.suite)
        ),
    )


def print_pass_rates(parts: Parts) -> None:
    for suite, examples in (("humaneval", True), ("mbpp", True), ("humaneval", False)):
        records = held_out(parts, SMOL, examples, suite)
        first = share(sum(record.samples[0].is_right for record in records), len(records))
        selected = share(sum(record.selected[-1].is_right for record in records), len(records))
        print(f"{SMOL}, {suite}, examples {examples}: first {first}, selected {selected}")


def ranks(readings: list[Reading], doubt: Callable[[Reading], float | None]) -> np.ndarray | None:
    """Higher for less doubt. One that could not be run is last; one not measured, in the middle."""
    values = [doubt(reading) for reading in readings]
    known = [value for value in values if value is not None]
    if not known:
        return None
    middle = float(np.median(known))
    filled = [
        (middle if r.features else np.inf) if v is None else v
        for v, r in zip(values, readings, strict=True)
    ]
    return 1 - rankdata(filled) / len(filled)


def separation(readings: list[Reading], profile: Profile) -> str:
    axes = ("lexical", "algorithmic", "functional")
    scores = {
        axis: ranks(readings, lambda r, axis=axis: getattr(r.uncertainty, axis)) for axis in axes
    }
    # The paper's own quantities where the model wrote plans and tests, and else our axes.
    own = [
        ranks(readings, lambda r, name=name: r.features.get(name))
        for name in ("lexical", "plans", "failed_tests")
    ]
    parts = [scores[axis] if one is None else one for one, axis in zip(own, axes, strict=True)]
    scores |= {
        "log-probability": ranks(readings, lambda r: r.mean_logprob and -r.mean_logprob),
        "cluster": [reading.features.get("cluster") or 0 for reading in readings],
        "paper": sum(
            w * part for w, part in zip((0.2, 0.4, 0.4), parts, strict=True) if part is not None
        ),
        "ensemble": [reading.chance(profile) for reading in readings],
    }
    labels = [reading.is_right for reading in readings]
    cells = (
        "n/a" if one is None else bootstrapped(auroc, list(one), labels) for one in scores.values()
    )
    return f"{len(labels)} | {' | '.join(cells)}"


def print_separation(parts: Parts, profiles: dict[str, Profile]) -> None:
    print(
        "AUROC: tasks | lexical | algorithmic | functional | logprob | cluster | paper | ensemble"
    )
    for which in ("first", "selected"):
        for examples in (True, False):
            for model in MODELS:
                records = held_out(parts, model, examples)
                readings = [r.samples[0] if which == "first" else r.selected[-1] for r in records]
                readings = [one for one in readings if which == "first" or one.survives]
                print(f"{which} | {examples} | {model} | {separation(readings, profiles[model])}")
    passing = (r.selected[-1] for model in RECORDED for r in held_out(parts, model, True, "mbpp"))
    print(
        "selected, recorded models on MBPP+ |",
        separation([r for r in passing if r.survives], profiles["GPT-4o"]),
    )


def calibration_of(judged: Iterable[tuple[Record, Profile]]) -> str:
    finals = ((record.selected[-1], profile) for record, profile in judged)
    chances, labels = zip(
        *((r.chance(p), r.is_right) for r, p in finals if r.survives), strict=True
    )
    error, skill = (bootstrapped(f, chances, labels) for f in (calibration_error, brier_skill))
    return f"{len(labels)} predictions, calibration error {error}, Brier skill {skill}"


def print_calibration(parts: Parts, profiles: dict[str, Profile]) -> None:
    for name, models in (("all", MODELS), *((model, [model]) for model in MODELS)):
        judged = ((r, profiles[model]) for model in models for r in held_out(parts, model))
        print(f"{name}: {calibration_of(judged)}")


def offers(records: list[Record], profile: Profile, threshold: float) -> list[bool]:
    made = (record.offer(lambda one: one.chance(profile) >= threshold) for record in records)
    return [offer.is_right for offer in made if offer]


def outcome(records: list[Record], profile: Profile, risk: float) -> str:
    rights = offers(records, profile, threshold := profile.level("suggestions", risk).threshold)
    return f"from {threshold}: {offered(rights, len(records))}"


def offered(rights: list[bool], tasks: int) -> str:
    return f"offered {share(len(rights), tasks)}, wrong {share(rights.count(False), len(rights))}"


def print_coverage(parts: Parts, profiles: dict[str, Profile]) -> None:
    """A threshold is chosen on the model's development tasks and the other four fifths."""
    for model in MODELS:
        for suite in ("humaneval", "mbpp"):
            records, rights = held_out(parts, model, True, suite), []
            known = where(
                parts, lambda p, m=model: (p.model, p.split, p.examples) == (m, DEVELOPMENT, True)
            )
            for fold in range(5):
                others = known + [r for at, r in enumerate(records) if at % 5 != fold]
                level = next(
                    one for one in suggestion_levels(profiles[model], [others]) if one.risk == 0.1
                )
                rights += offers(records[fold::5], profiles[model], level.threshold)
            print(f"at 10%, {model}, {suite}: {offered(rights, len(records))}")


def print_refusals(parts: Parts, profiles: dict[str, Profile]) -> None:
    for model in MODELS:
        level, records = profiles[model].level("tasks", RISK), held_out(parts, model, True)
        accepts = admits(profiles[model], level.threshold, FILTERS.index(level.filter))
        counts = Counter((not r.offer(accepts), r.all_wrong > RISK) for r in records)
        hits, refused = counts[True, True], counts[True, True] + counts[True, False]
        f1 = 2 * hits / (refused + hits + counts[False, True])
        risk = fmean(r.all_wrong * bool(r.offer(accepts)) for r in records)
        print(f"refusals, {model}: precision {share(hits, refused)}, F1 {f1:.2f}, risk {risk:.2f}")


def print_splits(parts: Parts, profiles: dict[str, Profile]) -> None:
    """A quarter orders the tests, half certifies, and the rest shows the error."""
    generator = random.Random(0)
    for model in (SMOL, "Ministral-8B", "GPT-4o"):
        records, certified, rights = held_out(parts, model, True), Counter(), {}
        for _ in range(SPLITS):
            mixed, quarter = generator.sample(records, len(records)), len(records) // 4
            for level in suggestion_levels(
                profiles[model], [mixed[:quarter]], mixed[quarter:-quarter]
            ):
                if level.certified:
                    certified[level.risk] += 1
                    rights.setdefault(level.risk, []).extend(
                        offers(mixed[-quarter:], profiles[model], level.threshold)
                    )
        for risk in (0.05, 0.1, 0.2):
            error = f"{1 - fmean(rights[risk]):.0%}" if rights.get(risk) else "n/a"
            print(f"splits, {model}, {risk}: {certified[risk]} of {SPLITS} certify; error {error}")


def print_default(parts: Parts, general: Profile) -> None:
    for model in MODELS:
        unseen = general_profile(
            {part: records for part, records in parts.items() if part.model != model}
        )
        for name, profile in (("shipped", general), ("model left out", unseen)):
            for examples in (True, False):
                print(
                    f"general, {name}, {model}, {examples}:",
                    outcome(held_out(parts, model, examples), profile, RISK),
                )
    print(
        "general, SmolLM2 as given:",
        outcome(list(map(as_given, held_out(parts, SMOL))), general, RISK),
    )
    (part,) = (part for part in parts if part.suite == PACKAGES)
    rights = []
    for fold in range(5):
        unseen = general_profile(
            parts | {part: [r for at, r in enumerate(parts[part]) if at % 5 != fold]}
        )
        rights += offers(parts[part][fold::5], unseen, unseen.level("suggestions", RISK).threshold)
    print(f"general, packages: {offered(rights, len(parts[part]))}")


def main() -> None:
    parts = gather(parser_for(__doc__).parse_args())
    general = general_profile(parts)
    profiles = dict.fromkeys(RECORDED, general) | {SMOL: smol_profile(parts, general)}
    print_pass_rates(parts)
    for table in (
        print_separation,
        print_calibration,
        print_coverage,
        print_refusals,
        print_splits,
    ):
        table(parts, profiles)
    print_default(parts, general)
    for examples in (True, False):
        print(
            f"own profile, {examples}:",
            outcome(held_out(parts, SMOL, examples), profiles[SMOL], RISK),
        )
    tested = smol_profile(parts, general, held_out(parts, SMOL, True))
    print(
        "SmolLM2, certified once:",
        tested.level("suggestions", RISK),
        tested.lowest_certified("suggestions"),
    )


if __name__ == "__main__":
    main()
