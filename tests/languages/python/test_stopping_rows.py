"""A local model's row is given up at the line that dooms it, and never sooner."""

import pytest

from harness import open_function

STUB = 'LIMIT = 3\n\n\ndef f(xs):\n    """Some."""\n'
METHOD = 'class A:\n    def f(self, xs):\n        """Some."""\n'


def kept(stub, body):
    prefill = open_function(stub).prompting.body_prefill()
    text = " " + body.replace("\n", f"{prefill.text} ")
    ends = (prefill.find_end(text[:length]) for length in range(len(text) + 1))
    return text[: next((end for end in ends if end is not None), len(text))].count("\n")


@pytest.mark.parametrize("stub", [STUB, METHOD])
@pytest.mark.parametrize("doomed", ["y = missing + 1", "y = = 1", "y = (1]", "if xs:\ny = 1"])
def test_a_doomed_row_ends_with_that_line(stub, doomed):
    assert kept(stub, f"z = 0\n{doomed}\nz += 1\nreturn z\n") == 2 + doomed.count("\n")


@pytest.mark.parametrize(
    "start",
    [
        "y = [\n    LIMIT,\n    math.pi,\n]",
        "try:\n    y = len(xs)\nexcept TypeError:\n    y = 0",
        "y = later(xs)",
        "y = lambda: z\nz = 1",
        "for i in xs:\n    if i:\n        y = last\n    last = i",
        'y = """\n    a b c\n"""',
        "import numpy as n\ny = n.pi",
        "y = 1 + \\\n    2",
        "match xs:\n    case [y]:\n        await y",
        "@functools.cache\ndef y(n):\n    return n",
    ],
)
def test_a_row_that_may_yet_pass_goes_on(start):
    assert kept(STUB, f"{start}\nx = 1\nreturn y\n") == start.count("\n") + 3


def test_an_import_of_everything_may_bring_any_name():
    assert kept(f"from shapes import *\n{STUB}", "y = anything\nx = 1\nreturn y\n") == 3
