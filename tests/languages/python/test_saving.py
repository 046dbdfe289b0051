"""A candidate reaches the file with every statement and its meaning, or is rejected."""

import ast
import doctest
import re
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from candor.core.sampling import Sample
from candor.core.table import Outcome
from candor.core.target import Probe, Rejected
from candor.core.text import HIDDEN, apply_edits
from candor.languages.python.language import Python
from candor.project.files import SourceFile
from harness import DOUBLE, define, open_function, spliced, suggest_file

STUB = 'def f(x):\n    """Doc."""\n'


def module_of(text):
    names = {"__name__": "m"}
    exec(text, names)
    return names


@pytest.mark.parametrize(
    "reply",
    [
        "def f(x):\n    @functools.cache\n    def go(k): return k\n    return go.cache_info()",
        "def f(x):\n    @(\n        staticmethod\n    )\n    def go(): pass\n    return type(go)",
        "@functools.cache\ndef go(k):\n    return k\ndef f(x):\n    return go.cache_info()",
        "T = {}\nT['a'] = 1\nfor i in range(3):\n    T[i] = i\ndef f(x):\n    return T\nT.pop(0)",
        "T = []\ndef fill():\n    T.append(1)\nfill()\ndef f(x):\n    return T\nprint(f(1), T)",
        "T = []\n@T.append\ndef a(): pass\ndef f(x):\n    return len(T)",
        "class B: pass\nclass C(B): pass\ndef f(x):\n    return len(B.__subclasses__())",
        "N = 1\nN += 1\nN = N * 5\ndef f(x):\n    return N",
        "try:\n    import gone\nexcept ImportError:\n    gone = 3\ndef f(x):\n    return gone",
        "K = 5\ndef f(x):\n    return K, [K for K in range(2)], (lambda K=K: K)()",
        "RATE = 7\ndef h(x):\n    return RATE\ndef f(x):\n    return h(x)",
        "def abs(x):\n    return 9\ndef g(x):\n    return abs(x)\ndef f(x):\n    return g(x)",
        "from math import *\ndef f(x):\n    return pow(2, 2)",
        "import xml.dom\nimport xml.sax\ndef f(x):\n    return xml.dom.__name__, xml.sax.__name__",
        "def f(x):\n    return 1\ndef f(x):\n    return 2",
        "def f(x):\n    if not x:\n        x = 5\n\f    x += 1\n    return x",
        "def f(x):\n    return '<think>a</think>b'",
        "def f(x):\n    x += 1  # strips ```\n    return x",
    ],
)
@pytest.mark.parametrize("wrapping", ["{}", "Here it is:\n{}\nThat is all.", "```python\n{}\n```"])
def test_the_saved_function_does_what_the_reply_did(reply, wrapping):
    reply = "import functools\n" * ("functools" in reply) + reply
    own = "RATE = 2\ndef h(x):\n\treturn x\n"
    saved = module_of(spliced(own + 'def f(x):\n\t"""Doc."""\n', wrapping.format(reply)))
    assert repr(saved["f"](1)) == repr(module_of(reply)["f"](1))
    assert (saved["RATE"], saved["h"](1), "abs" in saved) == (2, 1, False)


def test_a_helper_in_an_earlier_block_is_kept():
    reply = "```python\nK = 3\n```\nAnd then:\n```python\ndef f(x):\n    return K\n```"
    assert module_of(spliced(STUB, reply))["f"](0) == 3


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("@functools.cache\ndef f(x):\n    return x", "adds @functools.cache"),
        ("def f(x):\n    return x\nf = cache(f)", "f = cache(f)"),
        ("def f(x):\n    return f.seen\nf.seen = {}", "f.seen = {}"),
        ("T = {}\ndef f(x):\n    return T\nT[1] = f(1)", "T[1] = f(1)"),
        ("import sys\nsys.setrecursionlimit(9999)\ndef f(x):\n    return x", "setrecursionlimit"),
        ("SEEN.append(1)\ndef f(x):\n    return SEEN", "SEEN.append(1)"),
        ("SEEN = [0]\ndef f(x):\n    SEEN.append(x)\n    return SEEN", "its own SEEN"),
        ("class P:\n    y = 2\ndef f(x):\n    return P()", "its own P"),
        ("from other import *\ndef f(x):\n    return pow(x, 2)", "import each name"),
        ("def f(x, SEEN=()):\n    return SEEN", "parameter SEEN"),
        ("def f(x):\n    return SEEN\nSEEN: list = [1 2]", "not valid Python"),
    ],
)
def test_what_cannot_be_kept_rejects_the_candidate(reply, reason):
    assert reason in spliced("SEEN = []\nclass P:\n    y = 1\n" + STUB, reply).reason


def test_a_method_keeps_the_users_decorators_and_class():
    text = "class A:\n    @functools.cache\n    def f(self):\n        'Doc.'\n"
    echo = "class A:\n    @cache\n    def f(self):\n        return 1\nprint(A().f())"
    assert spliced(text, echo) == text + "        return 1\n"
    more = "class A:\n    def g(self): return 1\n    def f(self):\n        return self.g()"
    assert "adds g to the class" in spliced(text, more).reason


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("", "X = double(2)\nimport math\n"),
        ("", "class A:\n    x = double(2)\nimport math\n"),
        ("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import math\n", ""),
        ("", "if __name__ == '__main__':\n    import math\n"),
        ("", "import b\n"),
    ],
)
@pytest.mark.parametrize(
    "reply",
    [
        "def double(n):\n    return math.ceil(n + n)",
        "import math\ndef double(n):\n    return math.ceil(n + n)",
        "from b import TWO\ndef g(n):\n    return TWO * n\ndef double(n):\n    return g(n)",
    ],
)
def test_a_needed_import_works_when_the_module_is_imported(tmp_path, above, below, reply):
    (tmp_path / "b.py").write_text("from m import double\nTWO = 2\n")
    (tmp_path / "m.py").write_text(spliced(above + DOUBLE + below, reply))
    command = [sys.executable, "-S", "-B", "-c", "import m; assert m.double(2) == 4"]
    assert subprocess.run(command, cwd=tmp_path).returncode == 0


def test_an_import_below_that_nothing_precedes_is_not_doubled():
    assert spliced(STUB + "import math\n", "return math.pi").count("import math") == 1


LITERALS = ["'a{}b'", r"'\{}'", r"r'\d{}'", "f'{{x}}{}'", r"rf'\d{{x}}{}'", "'''{}\n  b'''"]


@pytest.mark.filterwarnings("ignore:invalid escape")
@pytest.mark.parametrize("hidden", ["\x1b", "\u202e", "\u2066", "\x85", "\u2028", "\f", "\x7f"])
@pytest.mark.parametrize("literal", LITERALS)
def test_hidden_characters_are_spelled_out_and_keep_their_value(hidden, literal):
    literal = literal.format(hidden + "👩‍💻\t世界")
    reply = f"K = {literal.replace('{x}', '')}\ndef f(x):\n    # {hidden}\n    return K, {literal}"
    draft = spliced(STUB + "    return ‸\n", f"{literal}  # {hidden}", continues=True)
    saved = spliced(STUB, reply)
    assert not HIDDEN.search(saved + draft)
    assert module_of(saved)["f"](1) == module_of(reply)["f"](1)
    assert module_of(draft)["f"](1) == module_of(reply)["f"](1)[1]


def test_a_hidden_character_with_no_other_spelling_rejects_the_candidate():
    assert "U+001B" in spliced(STUB + "    return r'a‸\n", "\x1b'", continues=True).reason
    assert isinstance(spliced(STUB, "def f(x):\n    return x\u202e + 1"), Rejected)
    assert "👩‍💻" in spliced(STUB, "def f(x):\n    return '👩‍💻'")


def test_a_draft_keeps_the_inside_of_its_strings():
    saved = spliced("def f(x):\n\treturn ‸\n", "'''a\n    b'''", continues=True)
    assert module_of(saved)["f"](0) == "a\n    b"


@pytest.mark.parametrize("prefix", ["", "r"])
def test_hidden_characters_do_not_reach_a_docstring(prefix):
    text = f'def f(x):\n    {prefix}"""Show it."""\n    print(x)\n'
    function, odd = open_function(text, "f", force=True), "a\x1b\u202e\u2028b"
    outcome = Outcome("returned", printed=odd + "\n")
    answered = apply_edits(text, function.answers.add_outcome(Probe(f"f(r'{odd}')"), outcome, ()))
    promised = apply_edits(text, function.answers.add_postcondition(f"x != r'{odd}'"))
    assert not HIDDEN.search(answered + promised)
    (test,) = doctest.DocTestFinder().find((names := module_of(answered))["f"], globs=names)
    assert doctest.DocTestRunner().run(test) == (0, 1)
    condition = module_of(promised)["f"].__doc__.partition("post: ")[2].strip()
    assert eval(condition, {"x": odd}) is False


# `§` starts a line that is indented with its block.
SIMPLE = [
    "x += 1  # note",
    "# The user's note.\n§x -= 1",
    "y = '''a\n  b\n\n\t# The user's note.\n```\n'''",
    "y = f'''{x}\n    {x!r:>4}  \n'''",
    "y = 'a\\\n    b'",
    "z = [\n§    1,  # one\n2]",
    "z = 1 + \\\n  2",
    "a = 1; b = 'μ😀'",
    "s = r'\x1b\\d' '\u202e'  # \u2066",
    "\n\f\n§x = 0",
    "import os.path",
    "if x: y = 1\n§else: y = 2",
    "@print\n§@(\n§    repr\n§)\n§class C: pass",
]
HEADS = ["if x:", "for _ in x:", "with x:", "@repr\n§def g():", "@repr\n§async def g():"]
STATEMENTS = st.recursive(
    st.sampled_from(SIMPLE),
    lambda inner: st.builds(
        lambda head, body: head + "".join(f"\n§{s}" for s in body).replace("§", "§¶"),
        st.sampled_from(HEADS),
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=6,
)
UNITS = st.sampled_from(["    ", "\t", "  "])
FILES = [
    "é = '😀'\ndef f(x):\n¶'Doc.'\n¶# The user's note.\n¶pass\n\nk = 1\n",
    "class A:\n¶@staticmethod\n¶def f(x):\n¶¶'Doc.'\n\n¶k = 1",
    "def f(x): 'Doc.'; ...",
]


@seed(0)
@settings(max_examples=200, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(STATEMENTS, min_size=1, max_size=3),
    st.tuples(UNITS, UNITS),
    st.sampled_from(FILES),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_any_body_is_saved_as_the_same_tree(tmp_path, statements, units, file, ending, encoding):
    body = "".join(f"\n§{statement}" for statement in [*statements, "return x"])
    reply = "def f(x):" + re.sub("[§¶]", units[0], body)
    text = file.replace("¶", units[1])
    (path := tmp_path / "m.py").write_bytes(text.replace("\n", ending).encode(encoding))

    read = SourceFile.read(path, Python())
    function = open_function(read.text, "f")
    read.replace_with(
        read.edited(
            function.bodies.edits(function.prompting.read_candidate(Sample("code", 0, reply)))
        )
    )

    expected = ast.parse(text)
    stub = next(node for node in ast.walk(expected) if isinstance(node, ast.FunctionDef))
    stub.body[1:] = ast.parse(reply).body[0].body
    assert ast.dump(ast.parse(path.read_bytes())) == ast.dump(expected)
    assert not HIDDEN.search(path.read_bytes().decode(encoding).replace(ending, "\n"))


def test_write_saves_a_leading_decorator(tmp_path):
    (path := tmp_path / "m.py").write_text(DOUBLE)
    results = ("k * 2", "k + k", "2 * k")
    bodies = (f"@functools.cache\ndef go(k):\n    return {r}\nreturn go(n)" for r in results)
    assert suggest_file(path, define("double(n)", *bodies), "--write").returncode == 0
    assert "    @functools.cache\n    def go(k):" in path.read_text()


def test_write_saves_a_circular_import_where_it_works(tmp_path):
    (path := tmp_path / "m.py").write_text(DOUBLE)
    (tmp_path / "b.py").write_text("from m import double\nTWO = 2\n")
    bodies = define("double(n)", "return n * TWO", "return TWO * n", "return n * (TWO - 1) + n")
    done = suggest_file(path, [f"from b import TWO\n{body}" for body in bodies], "--write")
    assert done.returncode == 0
    assert "    from b import TWO\n" in path.read_text()


def test_statements_that_repeat_the_file_are_left_out():
    own = "T: dict = {}\nT['a'] = 1\nclass P:\n    'Doc.'\n    y = 1\n"
    reply = "T = {}\nT['a'] = 1\nclass P:\n    y = 1\ndef f(x):\n    return T, P"
    assert spliced(own + STUB, reply) == own + STUB + "    return T, P\n"
