"""The project's pytest settings, as far as Candor must know them before it runs pytest."""

import configparser
import re
import shlex
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path
from typing import Any

from candor.project.layout import project_root

# In pytest's order, each with the section that makes it count.
FILES = {
    "pytest.toml": "",
    ".pytest.toml": "",
    "pytest.ini": "",
    ".pytest.ini": "",
    "pyproject.toml": "pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
# These need other processes or a terminal, and change no test's result.
_UNRUNNABLE = re.compile(
    r"(?:^| )(?:(?:-n|--(?:numprocesses|maxprocesses|dist)"
    r"|--cov-(?:report|config|fail-under|context))"
    r"[ =]?\S+|--cov(?:=\S*| [^-\s]\S*)?|--cov-\S+|--no-cov\S*|--forked|--pdb|--trace|-f"
    r"|--looponfail)(?= |$)"
)


@dataclass(frozen=True)
class PytestSettings:
    file: Path | None = None
    values: Mapping[str, Any] = field(default_factory=dict)

    def listed(self, name: str, default: str = "") -> list[str]:
        value = self.values.get(name, default)
        try:
            return list(map(str, value)) if isinstance(value, list) else shlex.split(str(value))
        except ValueError:
            return []

    @property
    def file_patterns(self) -> tuple[str, ...]:
        return tuple(self.listed("python_files", "test_*.py *_test.py"))

    @property
    def python_path(self) -> list[Path]:
        file = self.file
        return [(file.parent / p).resolve() for p in self.listed("pythonpath")] if file else []

    @property
    def django_modules(self) -> list[str]:
        """Those that pytest-django imports by their name."""
        values = {name.upper(): value for name, value in self.values.items()}
        given = re.findall(r"--ds[= ]([\w.]+)", " ".join(self.listed("addopts")))
        return [*re.findall(r"[\w.]+", str(values.get("DJANGO_SETTINGS_MODULE", ""))), *given]

    @property
    def runs_doctests(self) -> bool:
        return "--doctest-modules" in self.listed("addopts")

    @property
    def doctest_flags(self) -> frozenset[str]:
        """pytest's own default applies only where pytest is what runs the doctests."""
        default = "ELLIPSIS" * self.runs_doctests
        return frozenset(self.listed("doctest_optionflags", default))

    @property
    def options(self) -> list[str]:
        return ["-o", f"addopts={_UNRUNNABLE.sub('', shlex.join(self.listed('addopts')))}"]

    def is_test(self, name: str) -> bool:
        """The methods of a `unittest` case count, whatever the settings say."""
        return name.startswith("test") or any(
            name.startswith(pattern) or fnmatch(name, pattern)
            for pattern in self.listed("python_functions")
        )


def pytest_settings(path: Path | None) -> PytestSettings:
    """The nearest above the file, up to the top of its repository or project."""
    if path is None:
        return PytestSettings()
    top = next((f for f in path.parents if (f / ".git").exists()), None) or project_root(path)
    for folder in path.parents:
        for file in (folder / name for name in FILES):
            if file.is_file() and (values := _read(file, file.stat().st_mtime_ns)) is not None:
                return PytestSettings(file, values)
        if folder == top or (top is None and not (folder / "__init__.py").exists()):
            break
    return PytestSettings()


@lru_cache(maxsize=256)
def _read(file: Path, _changed: int) -> Mapping[str, Any] | None:
    """None if pytest would look further. One that is malformed is for pytest to report."""
    section = FILES[file.name]
    try:
        text = file.read_text("utf-8-sig")
        if file.suffix == ".toml":
            tables = tomllib.loads(text)
            found = (tables.get("tool", {}) if section else tables).get("pytest")
            values = found and dict(found.get("ini_options", found))
        else:
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(text)
            name = section or "pytest"
            values = dict(parser[name]) if name in parser else None
    except OSError, ValueError, AttributeError, configparser.Error:
        values = None
    return values if section else values or {}
