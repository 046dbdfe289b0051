"""A typed answer becomes an example that the real `doctest` passes with right code."""

import pytest

from candor.core.errors import InputError
from candor.core.table import Outcome
from candor.core.target import Probe
from candor.core.text import apply_edits
from candor.core.value import Node
from harness import open_function, passes

LAZY = Node("iterator", "", (1,))


@pytest.mark.parametrize(
    ("body", "seen", "typed"),
    [
        ("return x * 2.0", 1.5, "2"),
        ("return 1000.0", 1.5, "1e3"),
        ("return 0", 1, "-0"),
        ("return 'it\\'s\\n'", "", '"it\'s\\n"'),
        ("return {'b': 1, 'a': 2}", None, "{'a': 2, 'b': 1}"),
        ("return 2", 1, "0 or 2"),
        ("return None", 1, "None"),
        ("import datetime; return datetime.date(2020, 1, 2)", None, "date(2020, 1, 2)"),
        ("import decimal; return decimal.Decimal(2)", Node("number", "", (1, 1)), "2"),
        ("yield from [1, 2]", LAZY, "[1, 2]"),
        ("raise ValueError('no')", 1, "ValueError"),
        ("raise KeyError(1)", 1, "raise KeyError('any')"),
        ("raise StopIteration", 1, "StopIteration"),
        ("import json; json.loads('')", 1, "json.JSONDecodeError"),
        ("raise type('Refused', (Exception,), {})", 1, "raises Refused"),
        ("yield 1; raise ValueError", LAZY, "ValueError: late"),
    ],
)
def test_what_is_typed(tmp_path, body, seen, typed):
    stub = 'def f(x):\n    """Something."""\n'
    edits = open_function(stub).answers.add_result(
        Probe("f(1)"), typed, [Outcome("returned", seen)]
    )
    (path := tmp_path / "m.py").write_text(f"{apply_edits(stub, edits)}    {body}\n")
    assert passes(path)
    path.write_text(f"{apply_edits(stub, edits)}    return 'other'\n")
    assert not passes(path)


@pytest.mark.parametrize("typed", ["hello world", "word", "nowhere.value", "[undefined]"])
def test_what_is_no_value_is_refused(typed):
    with pytest.raises(InputError, match="not a Python value"):
        open_function("def f(x): ...").answers.add_result(Probe("f(1)"), typed)


@pytest.mark.parametrize(
    "literal",
    [
        '"One, " "two\\\\."',
        "'One, ' r\"two\\.\"",
        '"""One, """ """two\\\\."""',
        '("One, "\n     "two\\\\.")',
    ],
)
def test_a_docstring_of_adjacent_literals_keeps_its_words(literal):
    stub, names = f"def f(x):\n    {literal}\n", {}
    exec(apply_edits(stub, open_function(stub).answers.add_sentence("Three.")), names)
    assert names["f"].__doc__.split() == ["One,", "two\\.", "Three."]
