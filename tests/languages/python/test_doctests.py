"""Each case is also given to the real tool, which says what the right verdict is."""

import subprocess
import sys
from textwrap import indent

import pytest

from candor.core.text import apply_edits
from harness import define, judge, open_function, review


def module(example, body, top=""):
    docstring = indent(f'"""Doc.\n\n{example}\n"""\n{body}', "    ")
    return f"{top}def f(x):\n{docstring}\n"


def passes(file, *tool):
    command = [sys.executable, "-m", *(tool or ["doctest"]), file.name]
    return subprocess.run(command, cwd=file.parent, capture_output=True).returncode == 0


TRACEBACK = ">>> f(1)\nTraceback (most recent call last):\n"
CASES = [
    (">>> random.seed(1)\n>>> f(100)\n17", "return random.randrange(x)"),
    (">>> f(3)  # doctest: +NORMALIZE_WHITESPACE\n0 1\n2", "print(*range(x))"),
    (">>> f(3)\n0 1\n2", "print(*range(x))"),
    (">>> f(2)\n2\n>>> f(1)  # doctest:+SKIP\n99", "return x"),
    (">>> f(2)\n2\n>>> f(1)  # doctest: +ELLIPSIS, +SKIP\n99", "return x"),
    ('>>> f("a")\n<BLANKLINE>\na', 'print("\\n" + x)'),
    ('>>> f("a")\na\n<BLANKLINE>', 'print(x + "\\n")'),
    ('>>> f("disk")\nError: disk', 'print("Error:", x)'),
    ('>>> f("a")\na\\x21', 'print(x + "!")'),
    (">>> f('abcdef')\n'abc...'", "return x"),
    (">>> f('abcdef')  # doctest: +ELLIPSIS\n'abc...'", "return x"),
    (">>> f(20)\n10", "return x / 2"),
    (">>> f(3)\nTrue", "return x % 2"),
    (">>> f(3)\n1", "return x > 2"),
    (">>> f({'b': 1, 'a': 2})\n{'a': 2, 'b': 1}", "return dict(x)"),
    (">>> f(1)\n1e-15", "return x * 2e-15"),
    (">>> assert f(0.1) == 0.3", "return x + 0.2"),
    (">>> assert f(0.1) == 0.2", "return x + 0.1"),
    (">>> f(0.1)\n0.3", "return x + 0.2"),
    (">>> f(2)\n4", "print('debug')\nreturn x * 2"),
    (">>> f(2)\n4", "print('debug', file=sys.stderr)\nreturn x * 2"),
    (">>> f(2)\n4\n>>> f(3)", "return x * 2"),
    (">>> f(2)\n4\n>>> _ + 1\n5", "return x * 2"),
    (">>> items = f(2)\n>>> next(items)\n0\n>>> list(items)\n[1]", "yield from range(x)"),
    (f"{TRACEBACK}ValueError: one", "raise ValueError('one')"),
    (f"{TRACEBACK}ValueError: one", "raise ValueError('two')"),
    (f"{TRACEBACK}LookupError: 1", "raise KeyError(1)"),
    (
        TRACEBACK.replace("\n", "  # doctest: +IGNORE_EXCEPTION_DETAIL\n", 1) + "OSError",
        "raise OSError(x)",
    ),
]


@pytest.mark.parametrize(("example", "body"), CASES)
def test_a_doctest_passes_exactly_when_doctest_passes_it(tmp_path, example, body):
    file = tmp_path / "m.py"
    file.write_text(module(example, body, "import random, sys\n"))
    is_refuted = review(file).verdict == "refuted"
    assert (is_refuted, passes(file)) in [(True, False), (False, True)]


@pytest.mark.parametrize(
    ("name", "settings", "example"),
    [
        ("pytest.ini", "[pytest]\ndoctest_optionflags = NORMALIZE_WHITESPACE", "[1.001,\n 2]"),
        ("setup.cfg", "[tool:pytest]\ndoctest_optionflags = NUMBER", "[1.0, 2]"),
        ("pyproject.toml", "[tool.pytest]\naddopts = ['--doctest-modules']", "[1.0..., 2]"),
    ],
)
def test_pytests_flags_apply(tmp_path, name, settings, example):
    (tmp_path / name).write_text(settings)
    file = tmp_path / "m.py"
    file.write_text(module(f">>> f(1)\n{example}", "return [x + 0.001, 2]"))
    assert passes(file, "pytest", "--doctest-modules", "-p", "no:cacheprovider")
    assert review(file).reason.startswith("It passes your example; ")


@pytest.mark.parametrize("output", ['"a\\\\\\\\"', '("a"\n"\\\\\\\\")'])
def test_an_output_that_no_value_prints_is_compared_by_value_and_can_be_respelled(tmp_path, output):
    text = module(f">>> f('a')\n{output}", "pass")
    report = judge(text, define("f(x)", "return x", "return x + chr(92)"))
    assert (report.verdict, report.checks.passing) == ("suggest", 1)

    function = open_function(text)
    edits = function.respell(*report.misspelled[0]) + function.bodies.edits(report.best)
    (file := tmp_path / "m.py").write_text(apply_edits(text, edits))
    assert passes(file)


def test_a_step_that_doctest_cannot_read_is_reported():
    report = judge(module(">>> f('a\\nb')\n2\n\n>>> f('a')\n1", "pass"), define("f(x)", "return 1"))
    ((example, why),) = report.unusable
    assert (report.verdict, example.line, "doctest cannot read" in why) == ("suggest", 4, True)


@pytest.mark.parametrize(
    ("example", "body", "shown"),
    [
        (">>> f(2)\n4", "print('debug')\nreturn x * 2", ["debug"]),
        (">>> assert f(2) == 4", "return 5", ["f(2) is 5"]),
        (">>> f(2) == 4\nTrue", "return 5", ["f(2) is 5"]),
        (">>> f(2)\na", "print('a ')", ["'a\\n'", "'a \\n'"]),
        (f">>> f(99)\n{list(range(99))}", "return [*range(x - 1), 0]", ["97, 98]", "97, 0]"]),
        (f"f(99) == {list(range(99))}", "return [*range(x - 1), 0]", ["98", "0"]),
        (f"{TRACEBACK}Late: 1", "raise type('Late', (Exception,), {})(x)", ["raises m.Late: 1"]),
    ],
)
def test_a_reason_shows_the_difference(tmp_path, example, body, shown):
    (file := tmp_path / "m.py").write_text(module(example, body))
    reason = review(file).reason
    assert all(part in reason for part in shown), reason


@pytest.mark.parametrize(
    ("keyword", "right", "wrong"),
    [
        ("def", "return {'b': x, 'a': 1}", "return {}"),
        ("def", "return {'b', 'a', str(x)}", "return set()"),
        ("def", "return [collections.Counter([x])]", "return []"),
        ("def", "return collections.namedtuple('P', 'a b')(x, 1)", "return 0, 0"),
        ("def", "return {x: datetime.date(2020, 1, 2)}", "return {}"),
        ("def", "return enum.Enum('Colour', 'RED').RED", "return x"),
        ("def", "return decimal.Decimal(x) / 8", "return x + 1"),
        ("def", "print(f'a\\tb\\n\\n{x}')", "print(x)"),
        ("def", "print('note')\nreturn [x]", "return []"),
        ("def", "raise KeyError(x)", "return x"),
        ("def", "yield x", "yield x + 1"),
        ("def", "yield x\nreturn 1", "yield x\nreturn 2"),
        ("async def", "return [x]", "return []"),
        ("async def", "yield x", "yield x + 1"),
    ],
)
def test_an_answer_becomes_a_doctest_that_tells_the_candidates_apart(
    tmp_path, keyword, right, wrong
):
    stub = f'import collections, datetime, decimal, enum\n{keyword} f(x: int):\n    """Doc."""\n'
    replies = [r.replace("def", keyword, 1) for r in define("f(x)", right, wrong)]
    question, function, results = judge(stub, replies).question, open_function(stub), set()
    for option in question.options:
        edits = function.answers.add_outcome(question.probe, option.outcome, question.outcomes)
        answered = apply_edits(stub, edits)
        for number, body in enumerate((right, wrong)):
            file = tmp_path / f"m{len(results)}{number}.py"
            file.write_text(f"{answered}\n{indent(body, '    ')}\n")
            results.add((option.label, body, passes(file)))
    passing = [(label, body) for label, body, passed in results if passed]
    assert sorted(body for _, body in passing) == sorted([right, wrong]), results
    assert len({label for label, _ in passing}) == 2


def test_a_step_that_rests_on_one_that_the_sandbox_hindered_refutes_nothing(tmp_path):
    (tmp_path / "outside.py").touch()
    (tmp_path / "project").mkdir()
    steps = f">>> names = f({str(tmp_path)!r})\n>>> names[0]\n'outside.py'"
    (file := tmp_path / "project" / "m.py").write_text(
        module(steps, "return glob.glob('*.py', root_dir=x)", "import glob\n")
    )
    assert (passes(file), review(file).verdict) == (True, "unverified")


@pytest.mark.parametrize(("options", "cause"), [("", "no-evidence"), ("--doctest-modules", None)])
@pytest.mark.parametrize(("name", "step"), [("get", "Box().get(1)"), ("__lt__", "Box() < 1")])
def test_a_call_without_a_result_only_illustrates_where_no_doctest_is_run(
    tmp_path, options, cause, name, step
):
    (tmp_path / "pytest.ini").write_text(f"[pytest]\naddopts = {options}")
    text = module(f">>> {step}", "return [x]").replace("f(x)", f"{name}(self, x)")
    (file := tmp_path / "m.py").write_text(f"class Box:\n{indent(text, '    ')}")
    finding = review(file)
    assert (finding.verdict, finding.cause) == ("unverified" if cause else "refuted", cause)
