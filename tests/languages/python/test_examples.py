from textwrap import indent

import pytest

from harness import define, judge, open_function


def stub(docstring, top=""):
    return f'{top}def f(x):\n    """Doc.\n\n{indent(docstring, "    ")}\n    """\n'


@pytest.mark.parametrize(
    "example",
    [
        ">>> f(2)\n4",
        ">>> f(2)\n4\nThat is twice the number.",
        ">>> f(2) == 4",
        ">>> f(2) == 4\nTrue",
        ">>> assert f(2) == 4",
        ">>> f(2)  # => 4",
        ">>> f(2) -> 4",
        ">>> y = 2\n>>> f(y)\n4",
        ">>> r = f(2)\n>>> r + 1\n5",
        ">>> print(f(\n...     2))\n4",
        ">>> [f(2), 0, 0]  # doctest: +ELLIPSIS\n[4, ...]",
        ">>> for n in (1, 2):\n...     f(n)\n2\n4",
        "f('a\tb') == 'a\\tba\\tb'",
        "assert f(2) == 4",
        "assert f(2) == 4, 'twice'",
        "assert 4 == f(2)",
        "assert f(2) > 3",
        "f(2) == 4",
        "f(max(x for x in [2])) -> 4",
        "f(2) == 2 * 2  # twice",
        "f(2) -> 4",
        "f(2) => 4",
        "f(2) ==> 4",
        "f(2) ➞ 4",
        "f(2) = 4",
        "f(2) # => 4 (twice two)",
        "- `f(2)` -> `4`",
        "For example, f(2) should return 4, as it doubles.",
        "e.g. f(1) -> 2 and f(2) -> 4.",
        "str(f(2)) -> '4'",
        "f(\n  2\n) == 4",
        "f(0.2) -> 0.1 + 0.3",
        "f(math.pi) == math.tau",
    ],
)
def test_examples_are_guards_as_people_write_them(example):
    right, wrong = define("f(x)", "return x * 2", "return x + 1")
    report = judge(stub(example), [wrong, wrong, right])
    assert (report.verdict, report.best.body, report.unusable) == ("suggest", "return x * 2", ())


@pytest.mark.parametrize(
    "example",
    [
        ">>> f(-1)\nTraceback (most recent call last):\n    ...\nValueError",
        "f(-1) raises ValueError",
        "f(-1) -> ValueError",
    ],
)
def test_an_expected_exception_must_be_of_its_class(example):
    bodies = [
        "return x",
        "if x < 0: raise KeyError\nreturn x",
        "if x < 0: raise ValueError\nreturn x",
    ]
    report = judge(stub(example), define("f(x)", *bodies))
    assert (report.checks.passing, report.best.body) == (1, bodies[2])


@pytest.mark.parametrize(
    "prose",
    [
        "f(x) -> int",
        "f(2) -> 4 or 5",
        "f(5) returns 5 random numbers",
        "f(x) = f(x - 1) + 2",
        "f(2) = 1 + 3 = 4",
        "Calls f(2) twice.",
        "2 * f(2) -> 8",
    ],
)
def test_a_description_is_no_example(prose):
    assert open_function(stub(prose)).spec.examples == []


@pytest.mark.parametrize(
    "example",
    [">>> f(missing)\n1", ">>> f(1, 2)\n1", ">>> f(1\n1", "f(1) -> something", ">>> abs(1)\n2"],
)
def test_an_example_that_cannot_be_used_counts_against_nobody(example):
    report = judge(stub(f"{example}\n\n>>> f(2)\n4"), define("f(x)", "return x * 2"))
    assert report.verdict == "suggest"
    assert [example.line for example, _ in report.unusable] == [4]


@pytest.mark.parametrize(
    ("example", "wrong"),
    [
        (">>> f(1)\n'a  b'", "return 'a b'"),
        (">>> f(1)\n[1]", "return (1,)"),
        (">>> f(1)\n[1]", "yield 1"),
        (">>> f(1)\n1", "print(2)"),
        (">>> f(1)\n1", "return '1'"),
        ("f(1) == 10**20", "return 10**20 + 1"),
        ("f(1) == 1", "return type('Any', (), {'__eq__': lambda *_: True})()"),
        (">>> f(1)\n1\n>>> f(0)", "return x"),
    ],
)
def test_a_near_miss_is_a_miss(example, wrong):
    assert judge(stub(example), define("f(x)", wrong)).cause == "example-failed"


def test_escapes_mean_what_their_author_meant():
    examples = ">>> f('a\\\\nb')\n['a', 'b']\n\nf('c\\nd') -> ['c', 'd']"
    report = judge(stub(examples), define("f(x)", "return x.splitlines()"))
    assert report.checks.examples_passed == 2


def test_comments_above_a_signature_serve_as_its_docstring():
    text = "# Twice x.\n# f(2) -> 4\ndef f(x):\n    pass\n"
    assert judge(text, define("f(x)", "return x", "return 2 * x")).best.body == "return 2 * x"


def test_examples_see_the_module_and_its_package(tmp_path):
    package = tmp_path / "src" / "shop"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("from .money import Money\nfrom .tax import f\n")
    (package / "money.py").write_text(
        "from dataclasses import dataclass\n@dataclass\nclass Money:\n    cents: int\n"
    )
    text = stub(">>> shop.f(Money(RATE))\nMoney(cents=4)", "from . import money\nRATE = 2\n")
    report = judge(
        text, define("f(x)", "return money.Money(x.cents * RATE)"), path=package / "tax.py"
    )
    assert (report.verdict, report.checks.examples_passed) == ("suggest", 1)
