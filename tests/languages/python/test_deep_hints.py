"""Inputs for deeply nested hints come quickly, and stay small."""

import sys
import time
from pathlib import Path

import pytest

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Candidate
from candor.experiment.experiment import Experiment
from harness import define, judge, open_function

PYTHON = "from dataclasses import dataclass\nT0 = int\n{}\ndef f(x: T{}):\n    'Doc.'\n"
TYPESCRIPT = "type T0 = number;\n{}\nfunction f(x: T{}) {{}}\n"
# Each level is `NEW`, and holds the one before as `OLD`.
LEVELS = [
    (PYTHON, "NEW = list[OLD]"),
    (PYTHON, "NEW = dict[str, OLD]"),
    (PYTHON, "NEW = list[OLD] | str | None"),
    (PYTHON, "NEW = tuple[OLD, int]"),
    (PYTHON, "@dataclass\nclass NEW:\n    a: OLD"),
    (PYTHON, "@dataclass\nclass NEW:\n    a: list[OLD]\n    b: dict[str, OLD]"),
    (TYPESCRIPT, "type NEW = OLD[];"),
    (TYPESCRIPT, "type NEW = Record<string, OLD>;"),
    (TYPESCRIPT, "type NEW = Map<string, OLD> | OLD[] | null;"),
    (TYPESCRIPT, "type NEW = [OLD, number];"),
    (TYPESCRIPT, "interface NEW { a: OLD }"),
]
# No value of these is smaller than 4 to the power of the depth.
WIDE = [
    (PYTHON, "NEW = tuple[OLD, OLD, OLD, OLD]"),
    (PYTHON, "@dataclass\nclass NEW:\n    a: OLD\n    b: OLD\n    c: OLD\n    d: OLD"),
    (TYPESCRIPT, "type NEW = [OLD, OLD, OLD, OLD];"),
]


def inputs_for(file, level, depth):
    levels = (level.replace("NEW", f"T{n + 1}").replace("OLD", f"T{n}") for n in range(depth))
    path = Path("/nowhere/m.ts") if file is TYPESCRIPT else None
    function = open_function(file.format("\n".join(levels), depth), "f", path)
    started = time.monotonic()
    with Experiment(
        function, Settings(interpreter=sys.executable), ProgressMonitor()
    ) as experiment:
        experiment.bodies = [Candidate("return x")]
        experiment.run()
    probes = experiment.inputs
    assert time.monotonic() - started < 30
    assert all(len(probe.source) < 200 * depth for probe in probes)
    return probes


@pytest.mark.parametrize("depth", [10, 30, 100])
@pytest.mark.parametrize(("file", "level"), LEVELS)
def test_a_deep_hint_gives_small_inputs_or_a_quick_refusal(file, level, depth):
    assert inputs_for(file, level, depth) or depth > 30


@pytest.mark.parametrize(("file", "level"), WIDE)
def test_a_hint_with_only_huge_values_is_refused(file, level):
    assert inputs_for(file, level, 30) == []


@pytest.mark.parametrize("depth", [10, 100])
def test_a_function_with_a_deep_hint_gets_its_suggestion(depth):
    hint = "list[" * depth + "int" + "]" * depth
    text = f"def size(x: {hint}) -> int:\n    '''Its length.\n\n    >>> size([])\n    0\n    '''\n"
    bodies = ("return len(x)", "return sum(1 for _ in x)", "return len(list(x))")
    report = judge(text, define("size(x)", *bodies))
    assert (report.verdict, report.checks.inputs > 8) == ("suggest", True)
