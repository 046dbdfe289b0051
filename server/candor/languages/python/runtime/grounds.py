"""What a verdict on a Python function rests on."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from candor.core.errors import InputError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.text import words_in
from candor.languages.base import Specification
from candor.languages.grounds import Grounds, digest, digests_of, project_digests
from candor.languages.python.editing.splice import comments_above
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.runtime.interpreter import Interpreter, interpreter_for
from candor.languages.python.runtime.program import Program
from candor.languages.python.runtime.suite.runner import SuiteRunner
from candor.languages.python.runtime.variables import variables_of_tests
from candor.languages.python.syntax.modules import Modules
from candor.languages.python.syntax.outline import outline_of
from candor.sandbox.selftest import choose_confinement

# Code that can reach a function without naming it.
_DYNAMIC = re.compile(
    r"""\b(?:globals|eval|exec|import_module|__import__|getmembers)\(|sys\.modules|\bdjango\b"""
    r"""|\bgetattr\((?!self|cls)[\w.]+, (?!["']\w+["'][,)])"""
)


class _Part(NamedTuple):
    """A top-level statement."""

    # Set for a definition that has no effect unless some code names it.
    name: str
    digest: str
    words: set[str]
    is_dynamic: bool


def grounds_of(
    parsed: ParsedFunction, spec: Specification, settings: Settings, monitor: ProgressMonitor
) -> Grounds:
    source, tests, span = parsed.source, parsed.tests, parsed.outer.target.span
    interpreter = _interpreter(settings, source.path, source.revision)
    own = source.text[comments_above(source.text, span.start) : span.end]
    examples = "\n".join(example.probe.source for example in spec.stated_examples)
    modules = Modules(source, interpreter.editables).newly_needed(examples).values()
    files = project_digests(tests.root, source.revision) if tests.root else {}

    holder = (parsed.outer.ancestors or [parsed.outer.node])[0]
    texts = sorted(module.text for module in modules)
    parts = _reached({parsed.outline.name_of(holder), *words_in(own)}, texts)
    if not any(part.is_dynamic for part in parts):
        files = {path: content for path, content in files.items() if path.suffix != ".py"}
    named = set[str]().union(*(part.words for part in parts))
    of_runs = [
        [part.digest for part in parts],
        files,
        variables_of_tests(tests.settings, tests.files),
        # Code is told apart for wanting a variable that the user has.
        sorted(named.intersection(os.environ)),
        os.environ.get("TZ"),
    ]
    imports = [s.span.of(source.text) for s in parsed.outline.statements if s.is_import]
    bound = words_in(own).intersection(n for s in parsed.outline.statements for n in s.names)
    of_tests = [
        own,
        imports,
        sorted(bound),
        [example.probe for example in spec.stated_examples],
        _installed(interpreter.readable, source.revision),
        (interpreter.executable, interpreter.environment),
        of_runs if any("*" in statement for statement in imports) else None,
        results := _test_results(parsed, interpreter, settings, monitor),
    ]
    # Arguments that are taken from a test may owe their values to any code.
    of_inputs = project_digests(tests.root, source.revision) if tests.root and results else None
    return Grounds(digest(of_tests), digest(of_runs), digest(of_inputs))


def _test_results(
    parsed: ParsedFunction, interpreter: Interpreter, settings: Settings, monitor: ProgressMonitor
) -> list[object]:
    """From the map of the suite, which runs again the tests that a change may have touched."""
    program, confinement = Program(parsed), choose_confinement(settings, monitor)
    body = program.bodies.as_written()
    if confinement == "none" or not (body and parsed.tests.all_files):
        return [example.text for example in parsed.tests.examples]
    with closing(SuiteRunner(program, interpreter, confinement, monitor)) as suite:
        tests = sorted(suite.tests(None))
        outcomes = zip(tests, suite.run(body, tests), strict=True)
        return [(test, o.reached, o.kind != "returned" and o) for test, o in outcomes]


def _reached(names: set[str], texts: Iterable[str]) -> list[_Part]:
    found, waiting = list[_Part](), defaultdict[str, list[_Part]](list)
    for part in (part for text in texts for part in _parts(text)):
        (waiting[part.name] if part.name and part.name not in names else found).append(part)
    for part in found:
        for name in sorted(part.words & waiting.keys()):
            found += waiting.pop(name)
    return found


@lru_cache(maxsize=4096)
def _parts(text: str) -> list[_Part]:
    try:
        outline, parts = outline_of(text), []
        statements = outline.statements
    except InputError, RecursionError:
        statements = []
    if not statements or outline.broken:
        return [_Part("", digest(text), words_in(text), True)] * bool(text)
    for statement in statements:
        code, node = statement.span.of(text), statement.node
        # A decorator or a base class may register it somewhere.
        is_inert = node.type in ("function_definition", "class_definition")
        name = outline.name_of(node) * (is_inert and not outline.bases_of(node))
        is_listing = statement.is_import or statement.names == ("__all__",)
        words = set(re.findall(r"(\w+) as ", code)) if is_listing else words_in(code)
        name *= not name.startswith("__")
        parts.append(_Part(name, digest(code), words, bool(_DYNAMIC.search(code))))
    return parts


@lru_cache(maxsize=64)
def _interpreter(settings: Settings, file: Path | None, _revision: int) -> Interpreter:
    return interpreter_for(settings, file)


@lru_cache(maxsize=8)
def _installed(readable: tuple[Path, ...], _revision: int) -> str:
    """By content, since CI installs afresh. A package's record has its files' hashes."""
    sites = [site for path in readable for site in (path, *path.glob("python3*/*-packages"))]
    entries = sorted(e for site in sites if site.name.endswith("-packages") for e in site.glob("*"))
    records = (entry / "RECORD" if entry.suffix == ".dist-info" else entry for entry in entries)
    names = [entry.name for entry in entries if entry.name != "__pycache__"]
    return digest((names, digests_of(readable[:1]), digests_of(records)))
