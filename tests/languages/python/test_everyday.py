"""Objects with state, files, scripts and the network."""

import doctest
import time
from textwrap import dedent

import pytest

from candor.core.text import apply_edits
from harness import define, judge, open_function

ACCOUNT = """
import time, uuid
class Account:
    def __init__(self):
        self.opened, self.id, self.entries, self.notes = time.time_ns(), uuid.uuid4(), [], {}
    def add(self, amount: int):
        self.entries.append(amount)
        return iter(self.entries)
    def %s: ...
"""
POINT = """
class Point:
    def __init__(self, across: int):
        self.x, self._history = across, list(range(100))
def %s: ...
"""


def answers(text, candidates):
    """The text after each answer, with what is then suggested."""
    question = judge(text, candidates).question
    assert len({option.label for option in question.options}) == len(candidates)
    for option in question.options:
        edits = open_function(text).answers.add_outcome(
            question.probe, option.outcome, question.outcomes
        )
        report = judge(answered := apply_edits(text, edits), candidates)
        assert (report.verdict, report.unusable) == ("suggest", ()), answered
        yield answered, report.best


@pytest.mark.parametrize(
    ("module", "signature", "bodies"),
    [
        (ACCOUNT, "balance(self)", ["return sum(self.entries)", "return len(self.entries)"]),
        (ACCOUNT, "undo(self)", ["del self.entries[-1:]", "del self.entries[:1]"]),
        (ACCOUNT, "note(self, n: int)", ["self.notes[n] = n", "self.entries.append(n)"]),
        (POINT, "moved(p: Point)", ["return Point(p.x + 1)", "return Point(p.x - 1)"]),
        (POINT, "both(p: Point)", ["return [p, Point(0)]", "return [p]"]),
        (POINT, "each(p: Point)", ["yield Point(p.x)", "yield Point(p.x + 1)"]),
        (POINT, "last(path)", ["return open(path).read()[-2]", "return open(path).read()[-1]"]),
        (POINT, "line(n: int)", ["return 'a' * 300 + str(n)", "return 'a' * 300"]),
    ],
)
def test_every_answer_is_a_doctest_that_picks_its_own_candidate(
    module, signature, bodies, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    text, chosen = module % signature, set()
    for answered, best in answers(text, define(signature, *bodies)):
        chosen.add(best.body)
        function, names = open_function(answered), {}
        exec(apply_edits(answered, function.bodies.edits(best)), names)
        docstring = eval(f"{function.target.name}.__doc__", names)
        test = doctest.DocTestParser().get_doctest(docstring, names, "answer", None, 0)
        assert doctest.DocTestRunner().run(test).failed == 0
    assert chosen == set(bodies)


def test_an_objects_timestamp_and_id_are_not_taken_for_effects():
    bodies = ["self.entries.append(-n)", "self.entries += [-n]"]
    report = judge(ACCOUNT % "take(self, n: int)", define("take(self, n)", *bodies))
    assert report.verdict == "suggest"


@pytest.mark.parametrize(
    ("signature", "bodies"),
    [
        ("size(path)", ["return len(open(path).read())", "return len(open(path).readlines())"]),
        (
            "size(file: Path)",
            ["return len(file.read_text())", "return file.read_text().count('a')"],
        ),
        ("save(path: str, n: int)", [f"Path(path).write_text(str({x}))" for x in ("n", "n + 1")]),
    ],
)
def test_files_are_inputs_and_outcomes(signature, bodies):
    text = f"from pathlib import Path\ndef {signature}: ...\n"
    assert {best.body for _, best in answers(text, define(signature, *bodies))} == set(bodies)


def test_an_argument_with_no_hint_is_found_by_the_attributes_that_it_needs():
    text = "".join(f"class Other{n}: pass\n" for n in range(6)) + POINT % "far(thing)"
    report = judge(text, define("far(thing)", "return thing.x > 2", "return thing.x > 3"))
    assert "Point(3)" in report.question.call


@pytest.mark.parametrize(
    ("definitions", "hint", "use"),
    [
        ("import numpy as np", "np.ndarray", "v * 2"),
        ("import numpy.typing as npt, numpy as np", "npt.NDArray[np.float64]", "v.sum()"),
        ("import pandas as pd", "pd.DataFrame", "v.head(2)"),
        ("import pydantic\nclass M(pydantic.BaseModel):\n    a: int\n    b: str", "M", "v.b * v.a"),
        ("import typing", "typing.TextIO", "v.read()"),
        ("", "Exception", "v.args"),
    ],
)
def test_common_libraries_objects_are_built_and_compared(definitions, hint, use):
    text = f"{definitions}\ndef sample(v: {hint}): ...\n"
    same, other = f"y = {use}\nreturn y", f"return [{use}]"
    assert judge(text, define("sample(v)", f"return {use}", same)).verdict == "suggest"
    assert judge(text, define("sample(v)", f"return {use}", other)).verdict == "ask"


@pytest.mark.parametrize(
    ("signature", "body", "why"),
    [
        ("is_up(n: int)", "try:\n    socket.socket()\nexcept OSError:\n    return n", "network"),
        (
            "run_command(n: int)",
            "try:\n    subprocess.run('true')\nexcept OSError:\n    return n",
            "process",
        ),
        ("users(db: sqlite3.Connection)", "return list(db.execute('select * from t'))", "database"),
    ],
)
def test_what_needs_the_outside_is_unverified_even_if_it_hides_the_failure(signature, body, why):
    text = f"import socket, sqlite3, subprocess\ndef {signature}: ...\n"
    report = judge(text, define(signature, body, body))
    assert (report.verdict, why in report.reason) == ("unverified", True)


SCRIPT = """
import sys, time
RATES = {}
def fill():
    RATES["a"] = 2
def train():
    time.sleep(60)
fill()
for name in "bc":
    RATES[name] = 3
LATER = len(RATES)
model = train()
train()
train()
def price(n: int) -> int:
    "price(1) -> 8"
print(price(int(input())))
sys.exit(1)
"""


def test_a_script_runs_only_what_the_function_needs():
    started = time.monotonic()
    bodies = ["return 7", "return n * sum(RATES.values())", "return n * (LATER + 5)"]
    report = judge(dedent(SCRIPT), define("price(n)", *bodies), "price")
    assert (report.verdict, report.checks.agreeing) == ("suggest", 2)
    assert time.monotonic() - started < 9, "it waited for train()"


def test_watching_a_mapping_does_not_run_its_methods():
    text = """
from collections.abc import Mapping
class Counted(Mapping):
    def __init__(self, size: int): self.size, self.reads = size, 0
    def __len__(self): return self.size
    def __iter__(self): return iter(range(self.size))
    def __getitem__(self, key):
        self.reads += 1
        return self.reads
    def twice(self): ...
"""
    question = judge(text, define("twice(self)", "return self.reads", "return self.size")).question
    assert "0" in {option.label for option in question.options}
