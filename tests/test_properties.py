import re

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from candor.core.text import Edit, Lines, Span, apply_edits, apply_keeping_line_ends, with_lf
from candor.decision.uncertainty.algorithmic import rouge_l

TEXT = st.text("ab \t\r\n\x0c\u2028μ😀", max_size=30)
quick = settings(max_examples=150, deadline=None, database=None)


@seed(0)
@quick
@given(TEXT, st.sampled_from([("utf-8", 1), ("utf-16", 2), ("utf-32", 4)]))
def test_positions_count_as_the_protocol_says_and_come_back(text, encoding):
    name, width = encoding
    lines = Lines(text, name)
    for offset in range(len(text) + 1):
        if text[max(0, offset - 1) : offset + 1] != "\r\n" or offset == 0:
            before = re.split("\r\n|\r|\n", text[:offset])
            units = len(before[-1].encode(name + "-le" * (width > 1))) // width
            assert lines.position(offset) == (len(before) - 1, units)
            assert lines.offset(len(before) - 1, units) == offset


@seed(0)
@quick
@given(st.text("a😀\n", max_size=20), st.text("b\n", max_size=4), st.data())
def test_an_edit_means_the_same_under_any_line_ends(text, new, data):
    start = data.draw(st.integers(0, len(text)))
    edit = Edit(Span(start, data.draw(st.integers(start, len(text)))), new)
    text += "\n"
    for line_end in ("\n", "\r\n", "\r"):
        edited = apply_keeping_line_ends(text.replace("\n", line_end), [edit])
        assert edited == apply_edits(text, [edit]).replace("\n", line_end)
        assert with_lf(edited) == apply_edits(text, [edit])


@seed(0)
@quick
@given(st.text("abc", min_size=1, max_size=12), st.text("abc", max_size=12))
def test_rouge_l_matches_the_textbook_table(a, b):
    row = [0] * (len(b) + 1)
    for x in a:
        previous = row[:]
        for at, y in enumerate(b, 1):
            row[at] = previous[at - 1] + 1 if x == y else max(previous[at], row[at - 1])
    assert rouge_l(a, b) == 2 * row[-1] / (len(a) + len(b))
