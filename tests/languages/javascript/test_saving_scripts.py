"""A candidate reaches the file with every statement and its meaning, or is rejected."""

import subprocess
from pathlib import Path

import pytest

from candor.core.sampling import Sample
from candor.core.target import Rejected
from candor.core.text import HIDDEN, apply_edits
from candor.sandbox.deno import deno_path
from harness import open_function

TS = Path("/nowhere/m.ts")
FILE = "const RATE = 2;\nfunction join() { return 0; }\n/** Doc. */\nfunction f(x) {}\n"
ODD = "\x1b\u202e\b\U000e0041👩‍💻"


def saved(reply, text=FILE):
    function = open_function(text, "f", TS)
    candidate = function.prompting.read_candidate(Sample("code", 0, reply))
    if isinstance(candidate, Rejected):
        return candidate
    return apply_edits(text, function.bodies.edits(candidate))


def result_of(code):
    script = f"{code}\nconsole.log(JSON.stringify(f(1)));"
    command = [deno_path(), "run", "--quiet", "--no-config", "-"]
    return subprocess.run(command, input=script.encode(), capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    "reply",
    [
        "const T = {};\nT.a = 1;\nfor (const i of [1]) T[i] = i;\nfunction f(x) { return T; }",
        "const T = [];\nfunction fill() { T.push(1); }\nfill();\nfunction f(x) { return T; }",
        "const RATE = 7\nfunction f(x) {\n  [x] = [RATE]\n  return x\n}",
        "function f(x) { const y = 2; return y; }\nconst y = f(2);",
        "function f(x) { return `a  \n    b`; }",
        "function f(x) {\n  return 'a\\\n    b';\n}",
        f"function f(x) {{ // {ODD}\n\freturn ['{ODD}', '\\{ODD}', '\\\\{ODD}', `${{x}}{ODD}`]; }}",
        f"const R = /^{ODD}$/u; /* {ODD} */\nfunction f(x) {{ return R.test('{ODD}'); }}",
    ],
)
def test_the_saved_function_does_what_the_reply_did(reply):
    assert not HIDDEN.search(text := saved(reply))
    assert result_of(text) == result_of(reply)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("import { join } from 'node:path';\nfunction f(x) { return join(x); }", "its own join"),
        ("const T = {};\nfunction f(x) { return T; }\nT.a = f(1);", "T.a = f(1)"),
        ("function f(x, RATE = 3) { return RATE; }", "parameter RATE"),
        ("const x = 1, g = () => x;\nfunction f(x) { return g(); }", "its own x"),
        ("function f(x) { return String.raw`\x1b`; }", "U+001B"),
        ("function f(x) {\n  // a\u2028 x++;\n  return x;\n}", "U+2028"),
    ],
)
def test_what_cannot_be_kept_rejects_the_candidate(reply, reason):
    assert reason in saved(reply).reason


def test_a_method_keeps_the_users_decorators_and_class():
    text = "class A {\n  @bound\n  f(x) {}\n}\n"
    assert "return 1;" in saved("@bound\nf(x) { return 1; }", text)
    assert "adds @memo" in saved("@memo\nf(x) { return 1; }", text).reason
    assert "adds g" in saved("g() { return 1; }\nf(x) { return this.g(); }", text).reason


def test_only_the_missing_names_of_an_import_are_added():
    own = 'import { sep } from "path";\n'
    reply = "import { sep, delimiter } from 'node:path';\nfunction f(x) { return sep + delimiter; }"
    assert saved(reply, own + FILE).startswith(
        own + "import { delimiter } from 'node:path';\nconst"
    )


def test_hidden_characters_do_not_reach_a_comment():
    edits = open_function(FILE, "f", TS).answers.add_postcondition("result !== '\x1b\u2028\u202e'")
    assert r"@post result !== '\u001b\u2028\u202e'" in apply_edits(FILE, edits)
