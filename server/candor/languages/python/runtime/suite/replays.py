"""The calls that tests make, to be made again in those tests. Their objects stay in the sandbox."""

import re
from collections.abc import Sequence

from candor.core.table import Outcome
from candor.core.target import Contract
from candor.languages.inputs.values import interleaved
from candor.languages.outcomes import read_outcome
from candor.languages.python.runtime.guest.node_ids import without_parameters
from candor.languages.python.runtime.suite.pytest_process import (
    TEST_CPU_SECONDS,
    PytestProcess,
    Run,
)
from candor.languages.python.runtime.suite.snapshot import Snapshot
from candor.languages.python.syntax.header import Header
from candor.languages.sessions import CallInTest

_REPLAY = re.compile(r"(.*)  # call (\d+) in (.*)", re.DOTALL)
_LONGEST_LITERAL = 200
_UNMADE = Outcome("blocked", message="its test did not get as far as this call", reached=False)


def calls_in(run: Run, header: Header) -> list[CallInTest]:
    """One of each spelling first. An object goes by the name of its parameter."""
    alike: dict[str, list[CallInTest]] = {}
    by_test = [
        [(case.item, *run.seen[case.item]) for case in cases if case.item in run.seen]
        for test, cases in run.tests.items()
        if run.passes(test)
    ]
    for item, outcome, plain in interleaved(by_test):
        # A test's last calls are its own, and its first often those of a fixture.
        for number, (given, names) in [*enumerate(zip(outcome.calls, plain, strict=False), 1)][
            ::-1
        ]:
            literals = {k: v for k, v in given if k in names and len(v) <= _LONGEST_LITERAL}
            call = _spelled(header, literals)
            found = CallInTest(call, f"  # call {number} in {item}", len(literals) < len(given))
            alike.setdefault(call, []).append(found)
    # Calls that are spelled alike differ most in their objects if their tests are far apart.
    return interleaved([calls[:: len(calls) // 8 + 1] for calls in alike.values()])


def _spelled(header: Header, literals: dict[str, str]) -> str:
    arguments = []
    for parameter in header.passed:
        value = literals.get(parameter.name, parameter.name)
        if parameter.stars and value not in ("()", "{}"):
            arguments.append("*" * parameter.stars + value)
        elif not parameter.stars:
            arguments.append(f"{parameter.name}={value}" if parameter.keyword_only else value)
    is_bound = len(header.passed) < len(header.parameters)
    receiver = f"{header.parameters[0].name}." if is_bound else ""
    return f"{receiver}{header.name}({', '.join(arguments)})"


def replay(
    pytest: PytestProcess,
    snapshot: Snapshot,
    own: dict[str, object],
    contracts: Sequence[Contract],
    sources: Sequence[str],
) -> list[Outcome]:
    wanted = [
        {"index": index, "call": found[1], "number": int(found[2]), "item": found[3]}
        for index, found in enumerate(map(_REPLAY.fullmatch, sources))
        if found
    ]
    tests = {without_parameters(str(one["item"])): TEST_CPU_SECONDS for one in wanted}
    conditions = [
        [c.expression for c in contracts if c.kind == kind and not c.is_decorator]
        for kind in ("pre", "post")
    ]
    reports = pytest.reports(snapshot, tests, own=own, replays=wanted, contracts=conditions)
    outcomes = {str(r["replay"]): read_outcome(line) for line, r in reports if "replay" in r}
    return [outcomes.get(str(index), _UNMADE) for index in range(len(sources))]
