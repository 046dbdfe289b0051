"""What a map of tests has to say, in words."""

from collections import Counter

from candor.core.text import count, shorten
from candor.languages.python.runtime.suite.blame import Blame
from candor.languages.python.runtime.suite.functions import file_of, name_of
from candor.languages.python.runtime.suite.suite_map import SuiteMap


def blamed_elsewhere(blame: Blame) -> str:
    return f"most likely in {name_of(blame.functions[0])} of {file_of(blame.functions[0])}"


def grounds_of(blame: Blame, key: str) -> str:
    """Further sentences for a function that is blamed."""
    others = " or ".join(name_of(other) for other in blame.functions if other != key)
    earlier = f" It passes with the code at {blame.passes_at}." * bool(blame.passes_at)
    return earlier + f" The cause may also lie in {others}." * bool(others)


def shortcomings(found: SuiteMap) -> str:
    """Why some of the suite judges no function, if that is so."""
    causes = Counter(
        shorten(_cause(case.message, case.hindrance, case.stubs), 200)
        for test, cases in found.tests.items()
        for case in [case for case in cases if case.has_failed][:1]
        if test not in found.blame
    )
    said = []
    if found.trouble:
        said.append(f"did not run to its end, so other tests are chosen by name: {found.trouble}")
    for cause, number in causes.most_common(1):
        if cause not in found.trouble:
            which = "" if number == causes.total() else f"for {number}, "
            tests = count(causes.total(), "failing test")
            said.append(f"has {tests} that no function is held to: {which}{cause}")
    return ". It ".join(said)


def _cause(message: str, hindrance: str, stubs: list[str]) -> str:
    unwritten = (f"it calls {name_of(stub)}, which is not written yet" for stub in stubs)
    return next(unwritten, hindrance or message)
