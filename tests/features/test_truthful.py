"""Small differences, hidden effects and thin evidence, none of which may pass for agreement."""

import time
from textwrap import indent

import pytest

from harness import DOUBLE, define, judge, review

SPELLINGS = ("return n * 2", "return n + n", "return 2 * n")


def check(tmp_path, signature, docstring, body, *rivals, top=""):
    file = tmp_path / "m.py"
    file.write_text(f"{top}{signature}:\n" + indent(f'"""{docstring}\n"""\n{body}\n', "    "))
    return review(file, *rivals)


@pytest.mark.parametrize(
    ("wanted", "given"),
    [
        ("1e-15", "2e-15"),
        ("0.0", "1e-13"),
        ("10**15", "1e15 + 1"),
        ("Decimal('10000000000.01')", "Decimal('10000000000.02')"),
        ("Fraction(10**12 + 1, 3)", "Fraction(10**12, 3)"),
    ],
)
def test_different_numbers_are_different(tmp_path, wanted, given):
    top = "from decimal import Decimal\nfrom fractions import Fraction\n"
    said = f"f() == {wanted}"
    assert check(tmp_path, "def f()", said, f"return {given}", top=top).verdict == "refuted"
    assert check(tmp_path, "def f()", said, f"return {wanted}", top=top).verdict == "consistent"


def test_what_a_generator_returns_counts():
    endings = ("len(xs)", "len(list(xs))", "0", "-1")
    stub = 'def f(xs: list[int]):\n    """Yield each item, then return the count."""\n'
    report = judge(stub, define("f(xs)", *(f"yield from xs\nreturn {end}" for end in endings)))
    assert (report.verdict, "then returns" in report.reason) == ("ask", True)


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("import shutil; shutil.rmtree(FOLDER)", "delete"),
        ("import os; os.remove(FILE)", "delete"),
        ("open(FILE, 'w').write('x')", "write"),
        ("import os; os.system('touch ' + FILE)", "process"),
        ("import socket; n < 0 and socket.socket(socket.AF_UNIX).connect(FILE)", "network"),
    ],
)
def test_a_hidden_effect_is_never_suggested(tmp_path, statement, named):
    (file := tmp_path / "kept").write_text("kept")
    statement = statement.replace("FOLDER", repr(str(tmp_path))).replace("FILE", repr(str(file)))
    hiding = [f"try:\n    {statement}\nexcept Exception: pass\n{end}" for end in SPELLINGS]
    report = judge(DOUBLE, define("double(n)", *hiding))
    assert (report.cause, named in report.reason) == ("side-effect", True)
    assert file.read_text() == "kept"

    report = judge(DOUBLE, define("double(n)", *hiding, *SPELLINGS))
    assert (report.best.body in SPELLINGS, report.checks.passing) == (True, 3)


@pytest.mark.parametrize(
    ("sentence", "verdict"),
    [("Logs negative ones to a file.", "suggest"), ("Never writes a file.", "abstain")],
)
def test_an_effect_that_is_called_for_is_named(tmp_path, sentence, verdict):
    log = f"if n < 0: open({str(tmp_path / 'log')!r}, 'a').write('x')\n"
    stub = DOUBLE.replace("Twice n.", f"Twice n. {sentence}")
    report = judge(stub, define("double(n)", *(log + end for end in SPELLINGS)))
    assert (report.verdict, report.effects) == (verdict, (f"write {str(tmp_path / 'log')!r}",))
    assert ("was not checked" in report.reason) == (verdict == "suggest")


@pytest.mark.parametrize(
    ("example", "unsteady", "steady"),
    [
        (
            "f(0) == '1970-01-01'",
            "str(datetime.fromtimestamp(n % 10**9).date())",
            "str(datetime.fromtimestamp(n % 10**9, UTC).date())",
        ),
        ("f(0) == YEAR", "date.today().year - n", "YEAR - n"),
        ("f(0) == YEAR", "datetime.now().year - n", "YEAR - n"),
        ("f(0) == YEAR", "time.gmtime().tm_year - n", "YEAR - n"),
        ("f(0) == 0", "n and len(max(dict.fromkeys('ab').keys() | [], key=hash)) + hash('a')", ""),
    ],
)
def test_a_second_run_is_elsewhere_and_later(monkeypatch, example, unsteady, steady):
    monkeypatch.setenv("TZ", "UTC")
    top = f"from datetime import *\nimport time\nYEAR = {time.gmtime().tm_year}\n"
    stub = f'{top}def f(n: int):\n    """{example}"""\n'
    assert judge(stub, define("f(n)", f"return {unsteady}")).cause == "not-deterministic"
    if steady:
        report = judge(stub, define("f(n)", f"return {unsteady}", f"return {steady}"))
        assert report.best.body == f"return {steady}"


@pytest.mark.parametrize(
    ("more", "body", "verdict"),
    [
        ("\n>>> total(iter([1, 2]))\n3", "return sum(xs)", "consistent"),
        ("post: result >= 0", "return -sum(xs)", "refuted"),
        ("post: result == sum(xs)", "return sum(xs)", "consistent"),
    ],
)
def test_a_contract_does_not_drain_an_iterator(tmp_path, more, body, verdict):
    said, top = f"\npre: all(x >= 0 for x in xs)\n{more}", "from collections.abc import Iterator\n"
    finding = check(tmp_path, "def total(xs: Iterator[int]) -> int", said, body, top=top)
    assert finding.verdict == verdict


def test_a_contract_sees_an_async_generators_items(tmp_path):
    said = "\npre: 0 <= n < 9\npost: all(x >= 0 for x in result)"
    finding = check(tmp_path, "async def f(n: int)", said, "for i in range(n): yield -i")
    assert finding.verdict == "refuted"


def test_a_contract_that_could_not_be_checked_is_named(tmp_path):
    finding = check(tmp_path, "def f(n: int)", "\npost: len(result) < 0", "while True: yield n")
    assert (finding.cause, "Could not check post: len" in finding.reason) == ("no-evidence", True)


@pytest.mark.parametrize(
    ("signature", "body", "verdict", "cause"),
    [
        ("def up(s: str) -> str", "return s.uppercase()", "suspect", None),
        ("def up(s: str) -> str", "while True: pass", "suspect", None),
        ("def up(s: str) -> str", "raise KeyError(s)", "suspect", None),
        (
            "def up(s: str)",
            "return [__import__('weakref').proxy(up)]",
            "unverified",
            "no-evidence",
        ),
        ("def up(s)", "return s.uppercase()", "unverified", "not-run"),
        ("def up(s: str) -> str", "return s.upper()", "unverified", "no-evidence"),
    ],
)
def test_consistent_needs_evidence(tmp_path, signature, body, verdict, cause):
    finding = check(tmp_path, signature, "Upper case.", body)
    assert (finding.verdict, finding.cause) == (verdict, cause)


def test_a_body_unlike_every_candidate_is_suspect(tmp_path):
    rivals = define("f(xs)", *["return sorted(xs)", "return tuple(sorted(xs))"] * 4)
    signature = "def f(xs: list[int]) -> list[int]"
    assert check(tmp_path, signature, "In order.", "return xs.sort()", *rivals).verdict == "suspect"


def test_one_rival_that_differs_is_shown_with_its_input(tmp_path):
    rival = define("f(n)", "return abs(n)")
    finding = check(tmp_path, "def f(n: int) -> int", "f(1) == 1", "return n", *rival)
    assert (finding.verdict, finding.input[:3]) == ("consistent", "f(-")
    assert finding.input in finding.reason


def test_copies_are_not_agreement(tmp_path):
    stub = 'def f(n: int) -> bool:\n    """Whether n is prime."""\n'
    names = [f"{name} = (n % 2)  # {name}\nreturn {name} == 1" for name in "abcdefgh"]
    report = judge(stub, define("f(n)", *names))
    assert (report.verdict, report.checks.candidates) == ("abstain", 1)
    finding = check(tmp_path, "def f(n: int) -> bool", "Prime?", names[0], *define("f(n)", *names))
    assert finding.cause == "no-evidence"


def test_copies_in_javascript_count_once(tmp_path):
    stub = "/** Whether n is prime. */\nfunction f(n: number): boolean {}\n"
    copies = [f"function f(n) {{ const {v} = (n % 2); return {v} === 1 }} // {v}" for v in "abcd"]
    others = ["function f(n) { return n - 2 > 0 }", "function f(n) { return 2 - n > 0 }"]
    assert judge(stub, copies + others, path=tmp_path / "m.ts").checks.candidates == 3


@pytest.mark.parametrize("is_package", [False, True])
def test_a_candidate_must_let_its_module_be_imported(tmp_path, is_package):
    if is_package:
        (tmp_path / "__init__.py").touch()
    stub = f"{DOUBLE}\nFOUR = double(2)\nTWO = 2\n"
    early = define("double(n)", "return n * TWO", "return TWO * n")
    report = judge(stub, early, path=tmp_path / "m.py")
    assert (report.verdict, "breaks the import" in report.reason) == ("abstain", True)
    report = judge(stub, early + define("double(n)", "return n + n + 0"), path=tmp_path / "m.py")
    assert report.best.body == "return n + n + 0"
