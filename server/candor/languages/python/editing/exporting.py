"""Write a function's examples and contracts as pytest tests."""

import ast
import doctest
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from textwrap import indent

from candor.core.table import Outcome
from candor.core.target import Example, Probe, Source
from candor.core.text import words_in
from candor.core.value import RELATIVE_TOLERANCE, Node, Value
from candor.languages.base import Specification
from candor.languages.python.editing.answers import with_named_arguments
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.known_names import PROBE_FALLBACKS
from candor.languages.python.syntax.modules import Modules
from candor.languages.python.syntax.snippets import (
    FOUR_SPACES,
    free_names,
    parse_expression,
    try_parse,
)
from candor.project.layout import project_root
from candor.project.pytest_settings import pytest_settings
from candor.project.test_index import tests_mentioning

_MOST_CONTRACT_INPUTS = 6


class PytestExporter:
    def __init__(self, parsed: ParsedFunction, spec: Specification) -> None:
        self._parsed, self._spec = parsed, spec

    def test_bodies(
        self, examples: Sequence[Example], row: Mapping[Probe, Outcome]
    ) -> dict[str, str]:
        """The examples are one test, since they share their variables."""
        header, bodies = self._parsed.header, {}
        name = header.name.strip("_")
        if steps := [line for e in examples for line in _assertions(e, row[e.probe])]:
            bodies[f"test_{name}_examples"] = "\n".join(steps)

        contracts = [contract for contract in self._spec.contracts if contract.kind == "post"]
        posts = [contract.expression for contract in contracts if not contract.is_decorator]
        calls = {o.result: p.source for p, o in row.items() if o.result and not p.in_session}
        chosen = sorted(calls.values(), key=len)[:_MOST_CONTRACT_INPUTS] if contracts else []
        for number, source in enumerate(chosen, 1):
            lines = _contract_lines(source, header, posts, _is_lazy(row, source))
            bodies[f"test_{name}_contract_{number}"] = "\n".join(lines)
        return bodies

    def test_file(self, bodies: Mapping[str, str]) -> tuple[Path, str]:
        parsed = self._parsed
        return _test_file(parsed.source, parsed.target.name, parsed.scope.names, bodies)


def _is_lazy(row: Mapping[Probe, Outcome], source: str) -> bool:
    values = (outcome.value for probe, outcome in row.items() if probe.source == source)
    return any(
        isinstance(value, Node) and value.tag in ("iterator", "generator") for value in values
    )


def _assertions(example: Example, outcome: Outcome) -> Iterator[str]:
    source, expected = example.probe.source, example.probe.expected
    if example.form == "raises":
        yield f"with pytest.raises({example.want}):\n{indent(source, FOUR_SPACES)}"
    elif example.form == "runs" or not (example.want or example.form == "doctest"):
        yield source
    elif outcome.expected is not None or _is_literal_output(example, outcome):
        *setup, last = ast.parse(source).body
        yield from map(ast.unparse, setup)
        yield _equality(ast.unparse(last), expected or "", outcome)
    else:
        yield "with contextlib.redirect_stdout(io.StringIO()) as shown:"
        is_echoed = outcome.echo and parse_expression(source)
        yield indent(f"print(repr({source}))" if is_echoed else source, FOUR_SPACES)
        held = example.probe.doctest
        assert held
        known = (f"doctest.{flag}" for flag in held.flags if hasattr(doctest, flag))
        arguments = f"{held.output!r}, shown.getvalue(), {' | '.join(known) or 0}"
        yield f"assert doctest.OutputChecker().check_output({arguments})"


def _is_literal_output(example: Example, outcome: Outcome) -> bool:
    tree = parse_expression(example.want)
    return bool(tree and not free_names(ast.Expr(tree)) and outcome.echo == example.want)


def _equality(call: str, expected: str, outcome: Outcome) -> str:
    """As lenient as Candor's own comparison had to be for this example, and no more."""
    value, (wanted,) = outcome.value, outcome.expected or (outcome.value,)
    if _tag(value) == "iterator" and _tag(wanted) == "list":
        call = f"list({call})"
    elif value != wanted and not outcome.accepted:
        expected = f"pytest.approx({expected}, rel={RELATIVE_TOLERANCE}, abs=0)"
    left, right = (parse_expression(f"({side})") for side in (call, expected))
    assert left
    assert right
    return ast.unparse(ast.Assert(ast.Compare(left, [ast.Eq()], [right]), None))


def _tag(value: Value) -> str:
    return value.tag if isinstance(value, Node) else ""


def _contract_lines(source: str, header: Header, posts: list[str], is_lazy: bool) -> Iterator[str]:
    *setup, call = source.split("\n")
    used = words_in(" ".join(posts))
    own = {parameter.name: parameter for parameter in header.parameters if parameter.name in used}
    assignments, names, call = with_named_arguments(call, header, set(own), set())
    yield from (*setup, *assignments)
    for name, parameter in own.items():
        if names.get(name) != name:
            yield f"{name} = {names.get(name) or parameter.default or '()'}"
    copies = ", ".join(f"{name}=copy.deepcopy({name})" for name in own)
    for alias in sorted(used & {"old", "__old__"} - own.keys()):
        yield f"{alias} = types.SimpleNamespace({copies})"
    results = sorted(used & {"result", "__return__", "_"} - own.keys())
    yield "".join(f"{name} = " for name in results) + (f"list({call})" if is_lazy else call)
    yield from (f"assert {post}" for post in posts)


def _test_file(
    source: Source, name: str, defined: set[str], bodies: Mapping[str, str]
) -> tuple[Path, str]:
    """Beside the tests that import its package already, or else where pytest can import it."""
    assert source.path
    modules, root = Modules(source), project_root(source.path)
    package = modules.name.partition(".")[0]
    patterns = pytest_settings(source.path).file_patterns
    neighbours = tests_mentioning(package, root, source, patterns) if root else []
    folder = neighbours[0].parent if neighbours else modules.top
    tests = [f"def {title}():\n{indent(body, FOUR_SPACES)}\n" for title, body in bodies.items()]
    trees = filter(None, map(try_parse, bodies.values()))
    needed = {word for tree in trees for word in free_names(tree)}
    imports = {PROBE_FALLBACKS[word] for word in needed - defined if word in PROBE_FALLBACKS}
    if package in needed - defined:
        imports.add(f"import {modules.name}")
    own = f"from {modules.name} import {', '.join(sorted(needed & defined))}" * bool(
        needed & defined
    )
    top = "\n\n".join(filter(None, ["\n".join(sorted(imports)), own]))
    stem = re.sub(r"\W", "_", f"{modules.name.rpartition('.')[2]}_{name}").lower()
    return folder / f"test_{stem}.py", "\n\n".join([f"{top}\n", *tests])
