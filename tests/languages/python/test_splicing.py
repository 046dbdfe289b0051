import ast
import re

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from candor.core.target import Rejected
from candor.languages.python.language import Python
from harness import open_function, spliced

STUB = 'def f(x):\n    """Doc."""\n'
DONE = STUB + "    return x + 1\n"
REPLY = "def f(x):\n    return x + 1"


@pytest.mark.parametrize(
    "reply",
    [
        REPLY,
        f"```python\n{REPLY}\n```",
        f"Sure! Here it is:\n\n```python\n{REPLY}\n```\n\nIt adds one. Try:\n```\nf(1)\n```",
        f"```python\n{REPLY}\n",
        f"Here is the function:\n{REPLY}\n\nThis adds one to x.",
        f"<think>\n```python\ndef f(x):\n    return 0\n```\n</think>\n{REPLY}",
        f"{REPLY}\n\nprint(f(1))\nif __name__ == '__main__':\n    f(2)",
        'def f(x: int) -> int:\n    """Its own words."""\n    return x + 1',
        "def f(x):\n  return x + 1",
        "def f(x):\r\n\treturn x + 1\r\n",
        "def f(x): return x + 1",
        "    return x + 1",
        "```python\nreturn x + 1\n```",
        "def f(x):\n    def f(x):\n        return x + 1",
        "import os\ndef unused():\n    pass\n" + REPLY,
    ],
)
def test_only_the_body_reaches_the_file(reply):
    assert spliced(STUB, reply) == DONE


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Sorry, I cannot do that.",
        "Sorry",
        "def g(x):\n    return x",
        "def f(x):\n    pass",
        "def f(x):\n    return (x",
    ],
)
def test_a_reply_without_a_body_is_rejected(reply):
    assert isinstance(spliced(STUB, reply), Rejected)


@pytest.mark.parametrize("continues", [True, False])
def test_cut_off_code_is_rejected_even_if_it_parses(continues):
    reply = " y = x" if continues else "```python\ndef f(x):\n    y = x"
    assert "cut off" in spliced(STUB, reply, cut_off=True, continues=continues).reason


def test_a_closed_block_survives_cut_off_prose():
    assert spliced(STUB, f"```python\n{REPLY}\n```\nThis fun", cut_off=True) == DONE


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (STUB + "    pass\n", DONE),
        (STUB + "    ...\n", DONE),
        (STUB + "\n    raise NotImplementedError(\n        'later'\n    )\n", DONE),
        (STUB.rstrip(), DONE.rstrip()),
        ("def f(x): ...\n", REPLY + "\n"),
        ("def f(x):\n\ny = 1\n", REPLY + "\n\ny = 1\n"),
        ('def f(x): "Doc."; pass\n', 'def f(x):\n    "Doc."\n    return x + 1\n'),
        ("def f(x): pass  # why\n", "def f(x): # why\n    return x + 1\n"),
        (
            "def f(  x,  # the number\n):  # note\n    # first\n    pass  # second\n"
            "    # third\n# out\n",
            "def f(  x,  # the number\n):  # note\n    # first\n    # second\n    # third\n"
            "    return x + 1\n# out\n",
        ),
        ("@cache\nasync def f(x):\n\t...\n", "@cache\nasync def f(x):\n\treturn x + 1\n"),
        (
            "class A:\n  def f(x):\n\n  y = 1\n",
            "class A:\n  def f(x):\n    return x + 1\n\n  y = 1\n",
        ),
        (
            "def g():\n\tdef f(x):\n\t\tpass\n\treturn f\n",
            "def g():\n\tdef f(x):\n\t\treturn x + 1\n\treturn f\n",
        ),
        ("s = '😀μ'; é = 1\n" + STUB, "s = '😀μ'; é = 1\n" + DONE),
    ],
)
def test_the_users_text_stays_as_typed(before, after):
    assert spliced(before, REPLY, "f") == after


@pytest.mark.parametrize(
    "broken",
    ["x = (1,\n", "def g(:\n    return\n", "class B\n    y = 1\n", "s = 'open\n", "if x\n"],
)
def test_a_syntax_error_elsewhere_does_not_matter(broken):
    assert spliced(broken + "\n" + STUB, REPLY) == broken + "\n" + DONE
    assert spliced(STUB + "\n" + broken, REPLY) == DONE + "\n" + broken


def test_the_inside_of_strings_is_not_reindented():
    reply = 'def f(x):\n    if x:\n        return """a\n    b\n```\nc"""\n    return ""'
    result = spliced("def f(x):\n\tpass\n", reply)
    assert result == 'def f(x):\n\tif x:\n\t\treturn """a\n    b\n```\nc"""\n\treturn ""\n'


ROOT = "def f(x):\n    return math.sqrt(x)"


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ("", "import math\n\n\n"),
        ("import math\n", "import math\n"),
        ("import os, math\n", "import os, math\n"),
        ("import os\n\n", "import os\nimport math\n\n"),
        ('"""Module."""\n\n', '"""Module."""\n\nimport math\n\n'),
        ("#!/bin/python\n# coding: utf-8\n", "#!/bin/python\n# coding: utf-8\nimport math\n\n\n"),
        ("# About f.\n", "import math\n\n\n# About f.\n"),
        (
            "from __future__ import annotations\n",
            "from __future__ import annotations\n\nimport math\n",
        ),
    ],
)
@pytest.mark.parametrize(
    "reply", [ROOT, "import math, os\n" + ROOT, ROOT.replace(":\n", ":\n    import math\n")]
)
def test_an_import_is_added_once(top, expected, reply):
    assert spliced(top + STUB, reply) == expected + STUB + "    return math.sqrt(x)\n"


def test_an_import_that_would_change_a_name_stays_inside():
    reply = (
        "from datetime import datetime\nfrom math import pow\ndef f(x):\n    return datetime, pow"
    )
    inside = (
        "    from datetime import datetime\n    from math import pow\n    return datetime, pow\n"
    )
    assert spliced("import datetime\n" + STUB, reply) == "import datetime\n" + STUB + inside


def test_needed_helpers_go_above_and_copies_of_the_files_own_do_not():
    reply = (
        "K = 2\ndef g(x):\n    return K * h(x)\ndef h(x):\n    return x\ndef f(x):\n    return g(x)"
    )
    own = "def h(x):\n    return x\n\n\n"
    helpers = "K = 2\n\n\ndef g(x):\n    return K * h(x)\n\n\n"
    assert spliced(own + STUB, reply) == own + helpers + STUB + "    return g(x)\n"


def test_renamed_parameters_still_reach_the_body():
    assert spliced(STUB, "def f(n):\n    return n") == STUB + "    n = x\n    return n\n"


def test_force_replaces_a_real_body():
    assert spliced(STUB + "    y = 0  # old\n    return y\n", REPLY, "f", force=True) == DONE


@pytest.mark.parametrize(
    ("draft", "completion", "expected"),
    [
        ("    print(‸)\n", "x)", "    print(x)\n"),
        ("    return sorted(‸\n", "x)", "    return sorted(x)\n"),
        ("    y = ‸\n    return y\n", "x + 1\n    return y", "    y = x + 1\n    return y\n"),
        ("    y = ‸\n    return y\n", "x\n    return x", "    y = x\n    return y\n"),
        ("    for y in ‸\n", "x:\n        print(y)", "    for y in x:\n        print(y)\n"),
        ("    y = 1\n    ‸\n", "return y", "    y = 1\n    return y\n"),
        ("    return g('μm', ‸)\n", "x)", "    return g('μm', x)\n"),
    ],
)
@pytest.mark.parametrize("unit", ["    ", "\t", "  "])
def test_a_partly_written_function_is_completed_without_doubling(draft, completion, expected, unit):
    def styled(text):
        return text.replace("    ", unit)

    whole = "def f(x):\n" + draft.partition("‸")[0] + completion
    assert spliced(styled(STUB + draft), completion, continues=True) == styled(STUB + expected)
    assert spliced(styled(STUB + draft), whole) == styled(STUB + expected)


def test_only_stubs_are_stubs():
    text = """
def empty(x):
def passes(x): pass
def real(x): return x
@overload
def typed(x): ...
class P(Protocol):
    def read(self) -> str: ...
class Base:
    @abc.abstractmethod
    def area(self): pass
    def on_close(self): pass
    def flush(self):
        "Subclasses may override this."
    def draw(self): raise NotImplementedError
    def size(self) -> int:
        "How many."
class Child(Base):
    def draw(self): return 1
"""
    stubs = [target.name for target in Python().targets(text) if target.state == "stub"]
    assert stubs == ["empty", "passes", "Base.size"]


def test_the_prompt_is_the_same_whatever_the_indentation():
    text = 'class A:\n    k = 1\n\n    def f(self):\n        """Doc."""\n'
    functions = [open_function(text.replace("    ", unit)) for unit in ("    ", "\t", "  ")]
    assert {f.prompting.context(1000, bool) + f.prompting.head + "\n" for f in functions} == {text}


STATEMENTS = st.recursive(
    st.sampled_from(
        ["x += 1", "y = '''a\n  b'''", "z = [\n    1,\n]", "x -= 1  # note", "s = 'μ😀'"]
    ),
    lambda inner: st.builds(
        lambda head, body: head + "\n" + re.sub(r"(?m)^(?!  b)", "    ", "\n".join(body)),
        st.sampled_from(["if x:", "for _ in y:", "with x:"]),
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=6,
)


@seed(0)
@settings(max_examples=60, deadline=None, database=None)
@given(
    st.lists(STATEMENTS, min_size=1, max_size=3),
    st.sampled_from(["    ", "\t", "  "]),
    st.sampled_from(["", "pass", "...", "raise NotImplementedError"]),
)
def test_splicing_keeps_the_meaning_and_the_rest_of_the_file(statements, unit, placeholder):
    body = "\n".join(statements)
    head = f"é = '😀'\nclass A:\n{unit}def f(self, x):\n{unit * 2}'Doc.'"
    tail = f"\n\n{unit}k = 1\n"
    reply = "def f(self, x):\n" + re.sub(r"(?m)^(?!  b)", "    ", body)
    result = spliced(head + f"\n{unit * 2}{placeholder}" * bool(placeholder) + tail, reply)
    assert result.startswith(head)
    assert result.endswith(tail)
    written = ast.parse(result).body[1].body[0].body[1:]
    assert list(map(ast.dump, written)) == list(map(ast.dump, ast.parse(body).body))
