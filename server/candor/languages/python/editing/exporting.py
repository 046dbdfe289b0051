"""Write a function's examples and contracts as pytest tests."""

import ast
import builtins
import doctest
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from keyword import iskeyword
from pathlib import Path
from textwrap import indent

from candor.core.table import Outcome
from candor.core.target import Example, Probe
from candor.core.text import words_in
from candor.core.value import RELATIVE_TOLERANCE, Node, Value
from candor.languages.base import Specification
from candor.languages.edits import Test
from candor.languages.python.editing.answers import awaited, with_named_arguments
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.known_names import PROBE_FALLBACKS
from candor.languages.python.syntax.modules import Modules
from candor.languages.python.syntax.snippets import (
    FOUR_SPACES,
    free_names,
    parse_expression,
)
from candor.project.layout import project_root
from candor.project.pytest_settings import pytest_settings
from candor.project.test_index import tests_mentioning

# For a file whose name no `import` statement can spell.
_LOAD_BY_PATH = """\
_spec = importlib.util.spec_from_file_location({name!r}, Path(__file__).with_name({file!r}))
_module = sys.modules[_spec.name] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(_module)"""


class PytestExporter:
    def __init__(self, parsed: ParsedFunction, spec: Specification) -> None:
        self._parsed, self._spec = parsed, spec

    def tests(self, examples: Sequence[Example], row: Mapping[Probe, Outcome]) -> list[Test]:
        """The examples are one test, since they share their variables."""
        header, tests = self._parsed.header, []
        name = header.name.strip("_")
        if steps := [line for e in examples for line in _assertions(e, row[e.probe])]:
            tests.append(Test(f"test_{name}_examples", "\n".join(steps)))

        contracts = [contract for contract in self._spec.contracts if contract.kind == "post"]
        posts = [contract.expression for contract in contracts if not contract.is_decorator]
        calls = {p.source: o for p, o in row.items() if o.result and not p.in_session}
        for source in sorted(calls if contracts else (), key=len):
            is_lazy = _tag(calls[source].value) in ("iterator", "generator")
            tests.append(_contract_test(f"test_{name}_contract", source, header, posts, is_lazy))
        return list(dict.fromkeys(tests))

    def probe(self, test: Test) -> Probe:
        assignments = (f"{name} = {value}" for name, value in test.arguments)
        return Probe("\n".join([*assignments, test.body]), step=0)

    def test_file(self, tests: Sequence[Test]) -> tuple[Path, str]:
        """Beside the tests that import its package already, or else where pytest can import it."""
        source, defined = self._parsed.source, self._parsed.scope.names
        assert source.path
        modules, root = Modules(source), project_root(source.path)
        functions = list(_functions(tests))
        needed = free_names(ast.parse("\n".join(functions)))
        imports = {PROBE_FALLBACKS[word] for word in needed - defined if word in PROBE_FALLBACKS}
        own, parts = sorted(needed & defined), modules.name.split(".")
        is_found = source.path.stem in (parts[-1], "__init__")
        folder, lines = modules.top, []
        if is_found and all(part.isidentifier() and not iskeyword(part) for part in parts):
            patterns = pytest_settings(source.path).file_patterns
            neighbours = tests_mentioning(parts[0], root, source, patterns) if root else []
            folder = neighbours[0].parent if neighbours else folder
            imports |= {f"import {modules.name}"} if parts[0] in needed - defined else set()
            lines = [f"from {modules.name} import {', '.join(own)}"] * bool(own)
        elif is_found:
            imports.add("import importlib")
            lines = [f"_module = importlib.import_module({modules.name!r})"]
        else:
            folder = source.path.parent
            imports |= {"import importlib.util", "import sys", "from pathlib import Path"}
            lines = [_LOAD_BY_PATH.format(name=modules.name, file=source.path.name)]
        if lines and lines[0].startswith("_"):
            lines += [f"{name} = _module.{name}" for name in own]
        ordered = sorted(imports, key=lambda line: (line.startswith("from"), line))
        top = "\n\n".join(filter(None, ["\n".join(ordered), "\n".join(lines)]))
        module = source.path.parent.name if modules.is_package else source.path.stem
        stem = re.sub(r"\W", "_", f"{module}_{self._parsed.target.name}").lower()
        return folder / f"test_{stem}.py", "\n\n".join([f"{top}\n", *functions])


def _functions(tests: Sequence[Test]) -> Iterator[str]:
    alike = defaultdict[tuple[str, tuple[str, ...], str], list[str]](list)
    for test in tests:
        names, values = ([pair[side] for pair in test.arguments] for side in (0, 1))
        row = values[0] if len(values) == 1 else f"({', '.join(values)})"
        alike[test.name, tuple(names), test.body].append(row)
    numbers = Counter[str]()
    for (name, parameters, body), rows in alike.items():
        numbers[name] += 1
        title, listed = name + f"_{numbers[name]}" * (numbers[name] > 1), ", ".join(parameters)
        table = "".join(f"        {row},\n" for row in rows)
        mark = f'@pytest.mark.parametrize(\n    "{listed}",\n    [\n{table}    ],\n)\n'
        yield f"{mark * bool(parameters)}def {title}({listed}):\n{indent(body, FOUR_SPACES)}\n"


def _assertions(example: Example, outcome: Outcome) -> Iterator[str]:
    source, expected = example.probe.source, example.probe.expected
    if example.form == "raises" and example.want in vars(builtins):
        yield f"with pytest.raises({example.want}):\n{indent(source, FOUR_SPACES)}"
    elif example.form == "raises":
        # A traceback names the class in a way that the test file may not be able to.
        yield f"with pytest.raises(Exception) as raised:\n{indent(source, FOUR_SPACES)}"
        name = example.want.rpartition(".")[2]
        yield f"assert {name!r} in [kind.__name__ for kind in raised.type.__mro__]"
    elif example.form == "runs" or not (example.want or example.form == "doctest"):
        yield source
    elif outcome.expected is not None or _is_literal_output(example, outcome):
        *setup, last = ast.parse(source).body
        yield from map(ast.unparse, setup)
        yield _equality(ast.unparse(last), expected or "", outcome)
    else:
        yield "with contextlib.redirect_stdout(io.StringIO()) as shown:"
        echoed = outcome.echo and parse_expression(source)
        yield indent(f"print(repr({ast.unparse(echoed)}))" if echoed else source, FOUR_SPACES)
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


def _contract_test(
    title: str, source: str, header: Header, posts: list[str], is_lazy: bool
) -> Test:
    *setup, call = source.split("\n")
    used, every = words_in(" ".join(posts)), {parameter.name for parameter in header.parameters}
    own = {parameter.name: parameter for parameter in header.parameters if parameter.name in used}
    assignments, names, call = with_named_arguments(call, header, every, set())
    pairs = [(name, value) for name, _, value in (line.partition(" = ") for line in assignments)]
    # pytest keeps the name `request` for itself.
    is_apart = bool(setup) or "request" in dict(pairs)
    lines = [*setup, *assignments] if is_apart else []
    for name, parameter in own.items():
        if names.get(name) != name:
            lines.append(f"{name} = {names.get(name) or parameter.default or '()'}")
    copies = ", ".join(f"{name}=copy.deepcopy({name})" for name in own)
    for alias in sorted(used & {"old", "__old__"} - own.keys()):
        lines.append(f"{alias} = types.SimpleNamespace({copies})")
    results = sorted(used & {"result", "__return__", "_"} - own.keys())
    call = f"list({call})" if is_lazy else awaited(call, header)
    lines.append("".join(f"{name} = " for name in results) + call)
    lines += [f"assert {post}" for post in posts]
    return Test(title, "\n".join(lines), () if is_apart else tuple(pairs))
