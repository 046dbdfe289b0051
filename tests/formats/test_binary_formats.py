"""The notation for binary formats: what the solver says, held to the compiled parsers."""

import random
import re
from textwrap import dedent, indent

import pytest

from candor.core.text import apply_edits
from candor.formats.base import FormatError
from candor.formats.binary import solving
from candor.formats.grammar import binary_grammar
from candor.formats.reading import difference, read_format
from harness import open_function

UDP = "source: u16\nlength: u16\nassert length >= 4\npayload: bytes[length - 4]"
FRAME = dedent("""\
    _magic: bytes[2] = b"SF"
    shift: i3
    kind: u5
    assert kind != 9
    match kind:
        case 1 | 2:
            count: u8
            data: i16le[count]
        case 3:
            count: u24le
            if count > 70000:
                len: bytes[2]""")


def read(text):
    return read_format(text, True, "data")


def parser(text):
    """Gives None for a malformed input, once its error is seen to name a place."""
    stub = f'def f(data: bytes) -> dict:\n    """\n    format:\n{indent(text, " " * 8)}\n    """\n'
    function = open_function(stub)
    exec(apply_edits(stub, function.bodies.edits(function.formats.stated.parser)), names := {})

    def parse(data):
        try:
            return names["f"](data)
        except ValueError as error:
            parse.errors.add(str(error))
            assert re.fullmatch(r".+ at offset \d+", str(error))

    parse.errors = set()
    return parse


def test_its_inputs_reach_each_alternative_and_break_each_constraint():
    parse = parser(FRAME)
    results = list(filter(None, map(parse, read(FRAME).coverage.inputs)))
    assert {(r["kind"], r["len"] is None) for r in results} == {
        *((1, True), (2, True), (3, True), (3, False))
    }
    assert parse.errors >= {
        *("bad _magic at offset 0", "bad kind at offset 2", "data does not fit at offset 4"),
        *("unexpected bytes at offset 4", "len does not fit at offset 6"),
    }
    expected = {"shift": -1, "kind": 2, "count": 2, "data": [-2, 256], "len": None}
    assert parse(b"SF\xe2\x02\xfe\xff\x00\x01") == expected


@pytest.mark.parametrize(
    ("other", "length"),
    [
        ("source: u16\nlength: u16\nassert length == len(data)\npayload: bytes", None),
        ("source: u16\nlength: u16\npayload: bytes\nassert len(payload) + 4 == length", None),
        (UDP.replace("source: u16", "source: u16le"), 4),
        (UDP.replace("source: u16", "source: i16"), 4),
        (UDP + "\n_rest: bytes", 5),
        (UDP + "\nassert length <= 300", 301),
        (UDP.replace("payload", "body"), 4),
    ],
)
def test_two_layouts_are_equal_or_differ_on_a_shortest_input(other, length):
    given, doubt = difference(read(UDP), read(other), "names")
    assert (given and len(given), doubt) == (length, "")
    assert given is None or parser(UDP)(given) != parser(other)(given)


def test_the_solver_computes_as_python_does():
    rng = random.Random(0)

    def term(depth):
        if not depth:
            return rng.choice(["a", "b", "-a", str(rng.randrange(300))])
        if rng.random() < 0.5:
            return f"({term(depth - 1)} {rng.choice('+-*&|^')} {term(0)})"
        return f"({term(depth - 1)} {rng.choice(['//', '%', '<<', '>>'])} {rng.randint(1, 7)})"

    for _ in range(40):
        a, b, expression = rng.randrange(-128, 128), rng.randrange(256), term(3)
        text = f"a: i8 = {a}\nb: u8 = {b}\nassert {expression} != {eval(expression)}"
        with pytest.raises(FormatError, match="accepts nothing"):
            read(text)
        assert read(text.replace("!=", "=="))


def test_a_solver_that_runs_out_of_time_proves_nothing(monkeypatch):
    monkeypatch.setattr(solving, "EFFORT", 1)
    a, b = read("x: u32\ny: u32\nassert x * y == 77"), read("x: u32\ny: u32\nassert y * x == 78")
    assert difference(a, b, "names") == (None, "the solver ran out of time")
    assert a.coverage.doubt == "the solver ran out of time"


@pytest.mark.parametrize(
    ("text", "line", "why"),
    [
        ("a: u8\nb: u8 >= (", 1, "does not parse"),
        ("a: u8\nassert a > 9\nassert a < 5\nassert a != 7", 2, "accepts nothing"),
        ("a: bytes[5000]", 0, "no input of up to"),
        ("a: u8\nb: u4", 1, "4 bits into a byte"),
        ("a: u4\nb: bytes[2]", 1, "middle of a byte"),
        ("a: u8\nb: float", 1, "no type"),
        ("a: u8\na: u8", 1, "two fields"),
        ("a: u8\nif a:\n    b: u8\nc: bytes[b]", 3, "not a field before it"),
        ("a: u8\nassert __import__('os')", 1, "cannot use"),
        ("a: u8\nassert 1 // a", 1, "cannot use"),
        ("a: u8\nmatch a:\n    case x:\n        pass", 2, "needs constants"),
        ("a: u8\nprint(a)", 1, "needs a field"),
    ],
)
def test_a_fault_has_its_line(text, line, why):
    with pytest.raises(FormatError, match=why) as raised:
        read(text)
    assert raised.value.line == line


def test_the_grammar_holds_a_reply_to_the_notation_and_the_fields():
    grammar = re.compile(binary_grammar(["source", "length", "payload"], "data", True))
    assert grammar.fullmatch(UDP + "\n")
    assert not any(map(grammar.fullmatch, ["port: u16\n", "source: int\n", "source: u8  # x\n"]))
    big = re.compile(binary_grammar([], "data", False))
    assert big.fullmatch("a: u16be\n") and not any(map(big.fullmatch, ["a: u16le\n", "a: u3be\n"]))
