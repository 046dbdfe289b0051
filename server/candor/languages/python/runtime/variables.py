"""The environment variables that code gets: those that the user lists, and the tests' own."""

import ast
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from candor.core.settings import API_KEY_VARIABLE, Settings
from candor.languages.python.syntax.snippets import try_parse
from candor.project.layout import read_source
from candor.project.loaded import note_loaded
from candor.project.pytest_settings import PytestSettings

# The sandbox sets the first two itself.
_RESERVED = ("HOME", "TMPDIR", API_KEY_VARIABLE)
_SETTER = re.compile(r"(?:.*\.)?(?:setenv|environ\.setdefault)")
_UPDATER = re.compile(r"(?:.*\.)?(?:environ\.update|patch\.dict)")
_LITERAL_TEMPLATE = re.compile(r"\{(\w+)\}")


class Assignment(NamedTuple):
    name: str
    value: str
    # It gives way to a value that is set already.
    is_default: bool = False


def listed_variables(settings: Settings, file: Path | None) -> dict[str, str]:
    names = set(re.findall(r"[^\s,]+", settings.variables)).difference(_RESERVED)
    values = {name: os.environ[name] for name in sorted(names) if name in os.environ}
    if values:
        # Spelled as secrets, so that they are taken out of what a model is told of a run.
        spelled = "".join(f'secret = """{value}"""\n' for value in values.values())
        note_loaded(file, {(file or Path("untitled").absolute()).with_name("<variables>"): spelled})
    return values


def variables_of_tests(settings: PytestSettings, files: Mapping[Path, str]) -> dict[str, Any]:
    """For the guest: what holds in every test, and what only some test sets.

    They are the project's choice, so they must not reach the environment in which the sandbox is
    started.
    """
    always, spare = list(_configured(settings)), dict[str, str]()
    for path in sorted(files, key=lambda path: (len(path.parts), path)):
        at_top, inside = _assigned(files[path])
        always += at_top if path.name == "conftest.py" else ()
        for name, value, _ in (*at_top, *inside):
            spare.setdefault(name, value)
    return {
        "always": [one for one in always if one.name not in _RESERVED],
        "spare": {name: value for name, value in spare.items() if name not in _RESERVED},
    }


def _configured(settings: PytestSettings) -> Iterator[Assignment]:
    """As pytest-django and pytest-env read them. The latter's `env_files` hold secrets."""
    django = re.search(r"--ds[= ](\S+)", " ".join(settings.listed("addopts")))
    if module := settings.values.get("django_settings_module") or settings.values.get(
        "DJANGO_SETTINGS_MODULE"
    ):
        yield Assignment("DJANGO_SETTINGS_MODULE", str(module), is_default=True)
    if django:
        yield Assignment("DJANGO_SETTINGS_MODULE", django[1])
    known: dict[str, str] = {}
    for name, entry in _entries(settings):
        with suppress(KeyError):
            value = str(entry["value"])
            if entry.get("transform"):
                value = _LITERAL_TEMPLATE.sub(lambda found: known[found[1]], value)
            known[name] = value
            yield Assignment(name, value, bool(entry.get("skip_if_set")))


def _entries(settings: PytestSettings) -> Iterator[tuple[str, dict[str, Any]]]:
    lines = settings.values.get("env", "")
    for line in map(str, lines) if isinstance(lines, list) else str(lines).splitlines():
        if found := re.fullmatch(r"\s*((?:[DRdr]:)*)(\w+)\s*=\s*(.*?)\s*", line):
            flags = found[1].upper()
            entry = {"value": found[3], "transform": "R" not in flags, "skip_if_set": "D" in flags}
            yield found[2], entry
    text = settings.file and settings.file.suffix == ".toml" and read_source(settings.file)
    if text and "pytest_env" in text:
        with suppress(ValueError, AttributeError):
            tables = tomllib.loads(text)
            for name, entry in tables.get("tool", tables).get("pytest_env", {}).items():
                if not name.startswith(("env_files", "merge_nested")):
                    yield name, entry if isinstance(entry, dict) else {"value": entry}


@lru_cache(maxsize=4096)
def _assigned(text: str) -> tuple[list[Assignment], list[Assignment]]:
    """Literal values, by plain statements at the top of a file, and by the rest."""
    tree = try_parse(text) if re.search("environ|setenv", text) else None
    body = tree.body if tree else []
    plain = [node for node in body if isinstance(node, (ast.Assign, ast.Expr))]
    return _assignments(plain), _assignments(node for node in body if node not in plain)


def _assignments(statements: Iterable[ast.AST]) -> list[Assignment]:
    return [
        Assignment(name.value, str(value.value), is_default)
        for statement in statements
        for node in ast.walk(statement)
        for name, value, is_default in _pairs(node)
        if isinstance(name, ast.Constant) and isinstance(name.value, str)
        if isinstance(value, ast.Constant)
    ]


def _pairs(node: ast.AST) -> Iterator[tuple[ast.AST | None, ast.AST, bool]]:
    match node:
        case ast.Assign([ast.Subscript(mapping, name)], value) if _is_environment(mapping):
            yield name, value, False
        case ast.Call(callee, [name, value, *_]) if _SETTER.fullmatch(ast.unparse(callee)):
            yield name, value, ast.unparse(callee).endswith("setdefault")
        case ast.Call(callee, given, keywords) if _UPDATER.fullmatch(ast.unparse(callee)):
            if "environ" in ast.unparse(callee) or any(map(_is_environment, given[:1])):
                named = (keyword for keyword in keywords if keyword.arg != "clear")
                yield from ((ast.Constant(one.arg), one.value, False) for one in named)
                for table in (one for one in given if isinstance(one, ast.Dict)):
                    yield from (
                        (k, v, False) for k, v in zip(table.keys, table.values, strict=True)
                    )


def _is_environment(node: ast.AST) -> bool:
    return ast.unparse(node).strip("'") in ("os.environ", "environ")
