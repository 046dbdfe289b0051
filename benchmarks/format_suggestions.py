"""Right suggestions for formats that are described in words, with and without specifications."""

import argparse
import ast
import json
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import recordings
from candor.core.progress import ProgressMonitor
from candor.core.report import Report
from candor.core.sampling import Batch, Sample
from candor.core.settings import Settings
from candor.core.table import STRIKES, Unloadable
from candor.core.target import Candidate, Probe
from candor.core.value import same
from candor.features.request import Request
from candor.features.suggest.workflow import suggest
from candor.service.dialogue import Dialogue, Reply, converse
from figures import share
from format_cases import Case, Refused, cases, opened, outcome
from format_cases.oracles import TEXT

ANSWERS, _MUTATIONS = 3, 1000


def truth(case: Case, given: object) -> str:
    """As a user would type it. Libraries check few rules of a binary format, so its own decides."""
    result = outcome(case.compiled if case.is_binary else TEXT[case.name], given)
    if case.name.startswith("is_"):
        return repr(result is True)
    return "ValueError" if isinstance(result, Refused) else repr(result)


def grade(case: Case, settings: Settings, candidates: set[Candidate]) -> dict[Candidate, bool]:
    """On inputs that no request saw: those of the right format, and mutations."""
    inputs = dict.fromkeys([*case.solved, *case.mutations(_MUTATIONS)])
    wanted = {f"{case.name}({given!r})": truth(case, given) for given in inputs}
    probes = [Probe(call, None if want == "ValueError" else want) for call, want in wanted.items()]
    grades = {}
    with closing(opened(case.stub).open_sandbox(settings, ProgressMonitor())) as sandbox:
        for candidate in candidates:
            outcomes = sandbox.run(candidate, probes, strikes=STRIKES)
            grades[candidate] = not isinstance(outcomes, Unloadable) and all(
                o.expected and same(o.value, *o.expected)
                if probe.expected
                else "ValueError" in o.exception
                for probe, o in zip(probes, outcomes, strict=False)
            )
    return grades


def answering(case: Case) -> Callable[[Dialogue], Reply | None]:
    """It answers a question, or gives the example that an abstention asks for."""
    turns = iter(range(ANSWERS))

    def answer(dialogue: Dialogue) -> Reply | None:
        report = dialogue.report
        if report.verdict == "suggest" or not report.question or next(turns, None) is None:
            return None
        match ast.parse(report.question.probe.source).body:
            case [ast.Expr(ast.Call(_, [ast.Constant(str() | bytes() as given)]))]:
                return dialogue.answer(truth(case, given))
        return dialogue.skip()

    return answer


class FirstRound(recordings.Archive):
    """Both arms share its bodies, and answers only choose among them."""

    def draw(self, batch: Batch, monitor: ProgressMonitor) -> Generator[Sample]:
        yield from () if batch.round else super().draw(batch, monitor)


def play(case: Case, settings: Settings, model: FirstRound, formats: bool) -> list[Report]:
    reports: list[Report] = []

    def run(request: Request) -> Report:
        function = request.function if formats else replace(request.function, formats=None)
        reports.append(suggest(replace(request, function=function), model, ProgressMonitor(), True))
        return reports[-1]

    converse(Request(opened(case.stub), settings), run, answering(case))
    return [reports[0], reports[-1]]


def measure(case: Case, settings: Settings, model: FirstRound) -> dict:
    arms = {
        "with": play(case, settings, model, True),
        "without": play(case, settings, model, False),
    }
    function, drawn = opened(case.stub), {}
    for kind, read in (
        ("code", function.prompting.read_candidate),
        ("format", function.formats.read),
    ):
        drawn[kind] = [read(sample) for sample in arms["with"][0].samples if sample.kind == kind]
    bests = [report.best for reports in arms.values() for report in reports]
    candidates = {c for c in (*bests, *drawn["code"], *drawn["format"]) if isinstance(c, Candidate)}
    grades = grade(case, settings, candidates)
    return {
        "name": case.name,
        **{kind: [grades.get(one, False) for one in read] for kind, read in drawn.items()},
        **{
            arm: [(r.verdict == "suggest", grades.get(r.best, False), r.cause) for r in reports]
            for arm, reports in arms.items()
        },
    }


def report(rows: list[dict]) -> None:
    for kind in ("code", "format"):
        grades = [grade for row in rows for grade in row[kind]]
        print(f"  right samples of {kind}: {share(sum(grades), len(grades))}")
    for arm in ("without", "with"):
        for at, when in enumerate(("at once", f"after {ANSWERS} answers")):
            ends = [row[arm][at] for row in rows]
            right = sum(is_suggested and is_right for is_suggested, is_right, _ in ends)
            wrong = sum(is_suggested and not is_right for is_suggested, is_right, _ in ends)
            best = sum(is_right for _, is_right, _ in ends)
            print(f"  {arm}, {when}: right {share(right, len(rows))}; {wrong} wrong; best {best}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    recordings.add_arguments(parser)
    parser.add_argument("--results", type=Path, required=True, help="to add to, and resume from")
    parser.add_argument("--split", choices=["development", "held-out"], default="held-out")
    parser.add_argument("--text", type=int, default=20, help="how many, from the first")
    parser.add_argument("--binary", type=int, default=10)
    parser.add_argument("--samples", type=int, default=Settings().samples)
    arguments = parser.parse_args()
    settings = recordings.settings_of(arguments, samples=arguments.samples, rounds=1)
    arguments.results.touch()
    done = {row["name"]: row for row in map(json.loads, arguments.results.open())}
    split = [case for case in cases() if case.is_held_out == (arguments.split == "held-out")]
    with closing(FirstRound(settings, arguments.record)) as model:
        for kind in ("text", "binary"):
            chosen = [case for case in split if case.is_binary == (kind == "binary")]
            del chosen[getattr(arguments, kind) :]
            for case in chosen:
                if case.name not in done:
                    done[case.name] = measure(case, settings, model)
                    with arguments.results.open("a") as file:
                        print(json.dumps(done[case.name]), file=file)
            print(f"{kind}:")
            report([done[case.name] for case in chosen])
        print(f"{model.misses} questions were not in the recording")


if __name__ == "__main__":
    main()
