"""The project's tests that run one function, as guards of its bodies."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from candor.core.progress import ProgressMonitor
from candor.core.table import Outcome
from candor.core.target import Candidate, Probe
from candor.core.text import apply_edits
from candor.languages.javascript.parsed import ParsedFunction
from candor.languages.javascript.suite.blame import Place, blamed_in
from candor.languages.javascript.suite.command import TEST_FILE
from candor.languages.javascript.suite.marks import function_name, functions_in
from candor.languages.javascript.suite.records import OUTSIDE, FileResult, Result
from candor.languages.javascript.suite.running import Run, Suite
from candor.languages.javascript.suite.survey import Surveyor
from candor.languages.javascript.workspace.resolver import DIALECTS
from candor.languages.sessions import SUITE
from candor.project.loaded import note_loaded
from candor.sandbox.confinement import Confinement

# Every candidate gets so many test files, and only one that is to be suggested gets the rest.
_FIRST_FILES = 3
# A candidate's test file may be silent for this long, and this many times what it took before.
_LEAST_SECONDS, _SLOWER = 10, 5
_MOST_CALLS = 12
_NOT_RUN = Outcome("returned", reached=False)


class ProjectTests:
    """A probe is a test, or a test file, which stands for all else that happens in that file."""

    def __init__(
        self,
        parsed: ParsedFunction,
        suite: Suite,
        confinement: Confinement,
        monitor: ProgressMonitor,
    ) -> None:
        assert parsed.source.path
        self._parsed, self._suite = parsed, suite
        self._confinement, self._monitor = confinement, monitor
        self._name = function_name(suite.name_of(parsed.source.path), parsed.target)
        surveyor = Surveyor(suite)
        ask = surveyor.survey_soon if parsed.source.in_editor else surveyor.survey
        self._survey = ask(confinement, monitor)
        # A failing test may show any value of the modules that it loads.
        reaching = (one for one in self._survey.files.values() if self._name in one.reach)
        paths = (suite.files[name] for name in {n for one in reaching for n in one.loaded})
        note_loaded(parsed.source.path, {p: suite.workspace.text(p) or "" for p in paths})

    def probes(self, is_all: bool) -> list[Probe]:
        """Unless all are wanted, those of the few files that are most about the function."""
        results = self._survey.files

        def rank(file: str) -> tuple[bool, int, str]:
            return not self._is_named_in(file), len(results.get(file, FileResult()).reach), file

        files = sorted({file for file, _ in self._places.values()}, key=rank)
        order = {file: at for at, file in enumerate(files if is_all else files[:_FIRST_FILES])}
        names = [name for name, (file, _) in self._places.items() if file in order]
        names.sort(key=lambda name: order[self._places[name][0]])
        probes = [Probe(name, step=0, is_test=True) for name in names]
        return probes + [SUITE] * bool(self._survey.trouble)

    @cached_property
    def _places(self) -> dict[str, Place]:
        """A file that could not be surveyed is taken if it names the function."""
        survey, found = self._survey, {}
        for file in sorted({*survey.files, *filter(TEST_FILE.fullmatch, survey.digests)}):
            result = survey.files.get(file, FileResult())
            for number in sorted(result.reach.get(self._name, set()) - {OUTSIDE}):
                found[f"{file} > {result.tests[number].name}"] = file, number
            is_unknown = result.failure or (survey.is_late and not result.is_finished)
            if self._name in result.reach or (is_unknown and self._is_named_in(file)):
                found[file] = file, OUTSIDE
        return found

    def _is_named_in(self, file: str) -> bool:
        return self._suite.mentions(file, self._parsed.target)

    @property
    def calls(self) -> list[str]:
        """Some that the tests make, with their real arguments."""
        header, files = self._parsed.header, self._survey.files
        on = f"{header.owner}." * bool(header.owner)
        seen = {given for result in files.values() for given in result.calls.get(self._name, ())}
        ordered = sorted(seen, key=lambda given: (len(given), given))
        return [f"{on}{header.name}({one})" for one in ordered[:: len(seen) // _MOST_CALLS + 1]]

    def outcomes(self, candidate: Candidate | None, probes: Sequence[Probe]) -> list[Outcome]:
        """None is the body in the file, for which the survey has most answers already."""
        survey, parsed, path = self._survey, self._parsed, self._parsed.source.path
        assert path
        files = {self._places[p.source][0] for p in probes if p.source in self._places}
        known = {file: survey.files[file] for file in files if file in survey.files}
        # One that hung with the body in the file, and never got to it, would only hang again.
        kept = {
            file: result
            for file, result in known.items()
            if not (candidate and self._name in result.reach)
        }
        run = Run()
        if wanted := files - kept.keys():
            splicer = parsed.splicer
            edits = (
                splicer.top_edits(candidate) + splicer.body_edits(candidate) if candidate else []
            )
            took = max((known[file].seconds for file in wanted & known.keys()), default=_SLOWER)
            run = self._suite.run(
                self._confinement,
                self._monitor,
                survey.all_but(wanted),
                lambda function: function.name == self._name or function.is_unwritten,
                _LEAST_SECONDS + _SLOWER * took,
                {path: apply_edits(parsed.source.text, edits)},
            )
            for file in (wanted & known.keys()) - run.files.keys() if not run.is_late else ():
                # It ran with another body, and one that it has not judged must not pass.
                run.files[file] = FileResult(failure=run.trouble, reach={self._name: {OUTSIDE}})
        results = kept | run.files
        return [self._outcome(probe, results, not candidate, run.trouble) for probe in probes]

    def _outcome(
        self, probe: Probe, results: dict[str, FileResult], is_own: bool, trouble: str
    ) -> Outcome:
        if probe.source not in self._places:
            return _unusable(self._survey.trouble)
        file, number = self._places[probe.source]
        if not (result := results.get(file)):
            return _unusable(trouble) if trouble else _NOT_RUN
        before, reach = self._survey.files.get(file), result.reach.get(self._name, set())
        if not result.is_finished:
            is_old = not (before and before.is_finished)
            return Outcome("raised", message=result.failure, reached=bool(reach), unrelated=is_old)
        judges = list(self._judges(probe, number, result, before))
        failures = []
        for at, test in ((at, test) for at, test in judges if test.failure):
            message = (
                test.failure
                if number != OUTSIDE or not test.name
                else f"{test.name}: {test.failure}"
            )
            blamed = self._blamed.get((file, at), []) if is_own and result is before else []
            others = " or ".join([_short(name) for name in blamed if name != self._name][:3])
            if is_other := bool(blamed) and self._name not in blamed:
                message = f"most likely in {_short(blamed[0])}: {message}"
            hindrance = self._unwritten(result, at) or test.hindrance
            failures.append(
                Outcome(
                    "raised",
                    message=message,
                    reached=bool(reach),
                    hindrance=hindrance,
                    unrelated=is_other,
                    echo=f" The cause may also lie in {others}." * bool(others),
                )
            )
        passed = Outcome("returned", reached=any(test.name for _, test in judges))
        return min(failures, key=lambda o: (bool(o.hindrance), o.unrelated), default=passed)

    def _judges(
        self, probe: Probe, number: int, result: FileResult, before: FileResult | None
    ) -> Iterator[tuple[int, Result]]:
        """The results for which the probe stands, with their numbers in this run."""
        file, reach = self._places[probe.source][0], result.reach.get(self._name, set())
        had_passed = {test.name for test in before.tests if not test.failure} if before else set()
        if number == OUTSIDE:
            yield OUTSIDE, Result("", result.failure, result.hindrance)
        for at, test in enumerate(result.tests):
            name = f"{file} > {test.name}"
            # It may rest on what another test has left behind.
            is_broken = test.failure and test.name in had_passed
            is_other = name not in self._places and (is_broken or reach & {at, OUTSIDE})
            if name == probe.source or (number == OUTSIDE and is_other):
                yield at, test

    @cached_property
    def _blamed(self) -> dict[Place, list[str]]:
        return blamed_in(self._suite, self._survey.files)

    def _unwritten(self, result: FileResult, number: int) -> str:
        for name, numbers in result.reach.items():
            file, short, _ = name.rsplit(":", 2)
            if name != self._name and numbers & {number, OUTSIDE}:
                path = self._suite.files[file]
                text = self._suite.workspace.text(path) or ""
                _, functions = functions_in(file, text, DIALECTS[path.suffix])
                if any(one.name == name and one.is_unwritten for one in functions):
                    return f"it calls {short}, which is not written yet"
        return ""


def _unusable(why: str) -> Outcome:
    """Not `blocked`, which would be taken for the reason that the function itself did not run."""
    return Outcome("raised", message=why, hindrance=why, reached=False)


def _short(function: str) -> str:
    return function.rsplit(":", 2)[1]
