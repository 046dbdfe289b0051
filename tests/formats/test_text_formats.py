"""The notation for text, held to what `re` itself does."""

import itertools
import random
import re

import pytest

from candor.formats.base import FormatError
from candor.formats.grammar import text_grammar
from candor.formats.reading import difference, read_format

TIME = r"(?P<hour>\d\d):(?P<minute>\d\d)" + "\n0 <= hour <= 23\n0 <= minute <= 59"


def read(text):
    return read_format(text, False, "text")


def random_pattern(rng, depth=3):
    if not depth:
        return rng.choice(["a", "b", "[ab]", "[^a]", "c"])
    a, b = random_pattern(rng, depth - 1), random_pattern(rng, rng.randrange(depth))
    return rng.choice([a + b, a + b, f"(?:{a}|{b})", f"(?:{a}){rng.choice(['?', '*', '{2}'])}"])


def test_the_difference_is_the_shortest_that_trying_every_text_finds():
    rng, patterns = random.Random(0), []
    while len(patterns) < 60:
        try:
            patterns.append(read(f"(?P<x>{random_pattern(rng, 2)})c(?P<y>{random_pattern(rng)})"))
        except FormatError as error:
            assert "exponentially" in str(error)
    texts = ["".join(t) for n in range(6) for t in itertools.product("abcd", repeat=n)]
    exact = 0
    for a, b in itertools.pairwise(patterns):
        found = difference(a, b, "names")
        least = next((text for text in texts if a.parse(text) != b.parse(text)), None)
        assert found.input is None or a.parse(found.input) != b.parse(found.input)
        if least is not None and not found.doubt:
            exact += 1
            assert len(found.input) == len(least)
    assert exact > 20


def test_a_range_equals_its_spelling_in_classes_and_no_other():
    spelled = r"(?P<h>[01]\d|2[0-3]):(?P<m>[0-5]\d)"
    assert difference(read(TIME), read(f"^{spelled}$"), "order") == (None, "")
    assert difference(read(TIME), read(spelled.replace("3", "4")), "order") == ("24:11", "")
    assert difference(read(TIME), read(spelled), "names").input == "11:11"


def test_ranges_hold_at_every_number():
    for least, most in [(0, 0), (0, 9), (7, 100), (99, 255), (120, 129)]:
        listed = "|".join(map(str, range(least, most + 1)))
        ranged = read(r"(?P<n>\d+)" + f"\n{least} <= n <= {most}")
        assert difference(ranged, read(f"0*(?:{listed})"), "acceptance") == (None, "")


@pytest.mark.parametrize(
    ("pattern", "feature"),
    [
        (r"([ab])\1", "back-reference"),
        (r"(?!ab)[ab]{2}", "look-around"),
        (r"(?:[ab]*a[ab]{14})", "too large"),
    ],
)
def test_what_is_outside_the_exact_subset_is_compared_on_samples(pattern, feature):
    a, b = read(pattern), read("[ab]{2}")
    found = difference(a, b, "acceptance")
    assert feature in found.doubt and feature in a.coverage.doubt
    assert a.parse(found.input) != b.parse(found.input)
    assert difference(a, read(f"(?:{pattern})"), "acceptance") == (None, found.doubt)


def test_groups_that_can_share_a_text_are_never_called_equal():
    greedy, lazy = read(r"(?P<a>\d+)(?P<b>\d+)"), read(r"(?P<a>\d+?)(?P<b>\d+)")
    assert difference(greedy, lazy, "acceptance") == (None, "")
    assert len(difference(greedy, lazy, "names").input) == 3


def test_its_inputs_take_each_alternative_and_stand_at_each_bound():
    inputs = read(r"(?P<n>\d{1,3})(?:px|em|%)" + "\n5 <= n <= 200").coverage.inputs
    numbers = {int(found[1]) for text in inputs if (found := re.fullmatch(r"([0-9]+)%", text))}
    assert numbers >= {4, 5, 200, 201}
    assert {text.lstrip("0123456789") for text in inputs} >= {"px", "em", "%", "p", "%\n"}


@pytest.mark.parametrize(
    "pattern",
    [r"(a+)+b", r"(?:\w+\s?)*", r"(a|a)*", r"(?:a*b*)*c", r"(?:a?){30}a{30}", r"(?=(a+)+b)a"],
)
def test_exponential_backtracking_is_refused(pattern):
    with pytest.raises(FormatError, match="exponentially"):
        read(pattern)


@pytest.mark.parametrize(
    "pattern",
    [r"(?:\w+\s)*", r"(?:[a-z](?:[a-z-]{0,61}[a-z])?\.)+", r"(?:\d{1,3}\.?){4}", r"(?:\d{10})+"],
)
def test_repeats_that_match_in_one_way_are_safe(pattern):
    assert any(read(pattern).parse(text) is not None for text in read(pattern).coverage.inputs)


@pytest.mark.parametrize(
    ("text", "line", "why"),
    [
        (r"(\d", 0, "not a regular expression"),
        (r"a[^\s\S]", 0, "accepts nothing"),
        (r"(?P<n>\d)" + "\n10 <= n <= 20", 0, "accepts nothing"),
        (TIME + "\n1 <= day <= 31", 3, "no group named day"),
        (r"(?P<n>\w+)" + "\n1 <= n <= 2", 1, "other than digits"),
        (r"(?:(?P<n>\d),)+" + "\n1 <= n <= 2", 1, "repeats n"),
        (r"\d" + "\nsmall", 1, "needs a range"),
        ("(" * 900 + ")" * 900, 0, "nests too deeply"),
        (r"(?:(?:a{200}){200}){200}", 0, "spells out over"),
    ],
)
def test_a_fault_has_its_line(text, line, why):
    with pytest.raises(FormatError, match=why) as raised:
        read(text)
    assert raised.value.line == line


def test_the_grammar_holds_a_reply_to_the_notation_and_the_fields():
    grammar = re.compile(text_grammar(["hour", "minute"]))
    assert grammar.fullmatch(TIME + "\n")
    assert not any(map(grammar.fullmatch, ["(a\n", "a**\n", "(?P<day>a)\n", "a\nSure!\n"]))
