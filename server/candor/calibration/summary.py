"""A calibration in words, and as a page with its two charts."""

import html
import io
from collections.abc import Sequence

from matplotlib.figure import Figure

from candor.calibration.levels import tally
from candor.calibration.records import Record
from candor.calibration.scores import auroc, brier_skill, calibration_error, reliability
from candor.core.settings import Settings
from candor.decision.profile import Profile


def _predictions(profile: Profile, records: Sequence[Record]) -> tuple[list[float], list[bool]]:
    finals = [record.selected[-1] for record in records]
    return [final.chance(profile) for final in finals], [final.is_right for final in finals]


def summary_lines(profile: Profile, testing: Sequence[Record], settings: Settings) -> list[str]:
    risk, criterion = settings.risk, settings.criterion
    level, lowest = profile.level(criterion, risk), profile.lowest_certified(criterion)
    bounded = "of suggestions are wrong"
    if criterion == "tasks":
        bounded = "of requests are taken on although three samples would be wrong"
    if level and level.certified:
        verdict = f"Certified: with 90% confidence, at most {risk:.0%} {bounded}."
    else:
        other = f"The lowest that can is {lowest:.1%}." if lowest else "Nor can any up to 50%."
        verdict = f"A risk of {risk:.0%} cannot be certified. {other} Results stay estimated."
    chances, labels = _predictions(profile, testing)
    first = sum(record.samples[0].is_right for record in testing)
    lines = [
        verdict,
        f"On the {len(testing)} tasks that the weights did not see, the first sample is right for "
        f"{first} and the selected one for {sum(labels)}.",
    ]
    if level and not level.filter:
        offers = (r.offer(lambda one: one.chance(profile) >= level.threshold) for r in testing)
        rights = [offer.is_right for offer in offers if offer]
        lines.append(
            f"From a chance of {level.threshold:.0%} up, Candor suggests {len(rights)} of them, "
            f"and {rights.count(False)} of those are wrong."
        )
    figures = {
        "AUROC": auroc(chances, labels),
        "calibration error": calibration_error(chances, labels),
        "Brier skill": brier_skill(chances, labels),
    }
    said = (f"{name} {'not measured' if x is None else f'{x:.2f}'}" for name, x in figures.items())
    return [*lines, "; ".join(said) + "."]


def summary_page(profile: Profile, testing: Sequence[Record], settings: Settings) -> str:
    title = html.escape(f"Calibration of {profile.model}")
    lines = [f"It rests on {profile.basis}.", *summary_lines(profile, testing, settings)]
    paragraphs = "\n".join(f"<p>{html.escape(line)}</p>" for line in lines)
    rows = "\n".join(
        f"<tr><td>{level.risk:.1%}<td>{level.threshold:.0%}"
        f"<td>{'certified' if level.certified else 'estimated'}"
        for level in profile.levels["suggestions"]
    )
    return (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{title}</title>\n'
        "<style>body { font-family: sans-serif; max-width: 56em; margin: 2em auto } "
        "td, th { padding: 0 1em; text-align: right }</style>\n"
        f"<h1>{title}</h1>\n{paragraphs}\n{_charts(profile, testing, settings.risk)}\n"
        f"<table><tr><th>Risk<th>Least chance to suggest<th>Guarantee\n{rows}\n</table>\n"
    )


def _charts(profile: Profile, testing: Sequence[Record], risk: float) -> str:
    figure = Figure(figsize=(9, 4), layout="constrained")
    left, right = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    bins = reliability(*_predictions(profile, testing))
    left.plot([0, 1], [0, 1], ":", color="grey")
    left.plot([one.predicted for one in bins], [one.observed for one in bins], "o-")
    for one in bins:
        left.annotate(f"  {one.size}", (one.predicted, one.observed))
    left.set(title="Reliability (tasks in each bin)", xlabel="Stated chance", ylabel="Share right")
    offered, wrong = tally(testing, profile)
    some = offered > 0
    right.axhline(risk, linestyle=":", color="grey")
    right.plot(offered[some] / len(testing), wrong[some] / offered[some], ".-")
    right.set(
        title="Risk and coverage, by threshold",
        xlabel="Share of tasks with a suggestion",
        ylabel="Share of suggestions that are wrong",
        xlim=(0, 1.02),
        ylim=(-0.01, None),
    )
    figure.savefig(drawing := io.StringIO(), format="svg", metadata={"Date": None})
    return "<svg" + drawing.getvalue().partition("<svg")[2]
