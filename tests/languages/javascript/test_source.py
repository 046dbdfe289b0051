"""Reading and editing JavaScript and TypeScript, with nothing run."""

from pathlib import Path
from random import Random

import pytest

from candor.core.sampling import Sample
from candor.core.text import apply_edits
from candor.languages.choose import language_of
from harness import open_function

TS = Path("m.ts")


def spliced(text, reply, **fields):
    function = open_function(text, "f", TS, force=True)
    candidate = function.prompting.read_candidate(Sample("code", 0, reply, **fields))
    return (
        apply_edits(text, function.bodies.edits(candidate))
        if hasattr(candidate, "body")
        else candidate.reason
    )


def test_functions_arrows_and_methods_are_found_with_their_states():
    text = """\
export async function a(x: number) {}
export const b = (x) => { throw new Error("Not implemented"); }, c = x => x;
function d(x: string): void;
const e = function () { // TODO
};
abstract class K {
  constructor(private n: number) {}
  abstract f(): void;
  onClose() {}
  static g = () => {};
  get h() { return 1; }
}
"""
    states = {target.name: target.state for target in language_of(TS).targets(text)}
    assert states == {
        **dict.fromkeys(["a", "b", "e", "K.g"], "stub"),
        **dict.fromkeys(["c", "K.h"], "written"),
        **dict.fromkeys(["K.constructor", "K.onClose"], "hook"),
    }


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("function f(n) {}\n", "function f(n) {\n  return n;\n}\n"),
        ("function f(n) {\n\n\n}\n", "function f(n) {\n  return n;\n}\n"),
        ("function f(n) {\n", "function f(n) {\n  return n;\n}\n"),
        ("const f = (n) => 0;\n", "const f = (n) => {\n  return n;\n};\n"),
        (
            "function f(n) { // 😀\n\tthrow Error('todo')\n}",
            "function f(n) {\n\t// 😀\n\treturn n;\n}",
        ),
        ("class Ü {\n    f(n) {}\n}\n", "class Ü {\n    f(n) {\n        return n;\n    }\n}\n"),
    ],
)
def test_a_body_goes_in_with_the_files_own_layout(before, after):
    assert spliced(before, "function f(n) {\n    return n;\n}") == after


@pytest.mark.parametrize(
    "reply",
    [
        "Sure!\n```ts\nexport function f(n: number): number {\n  return n;\n}\n"
        "console.log(f(1));\n```\nDone.",
        "const f = (n) => n;",
        "f(n) {\n  return n;\n}",
        "```js\nreturn n;\n```",
    ],
)
def test_the_function_is_found_in_a_reply(reply):
    assert spliced("function f(n) {}", reply) == "function f(n) {\n  return n;\n}"


def test_helpers_go_inside_and_imports_to_the_top():
    reply = 'import { sep } from "node:path";\nconst unused = 1;\nconst g = () => sep;\n'
    reply += "function f(m) { return g() + m; }"
    assert spliced("function f(n) {}\n", reply) == (
        'import { sep } from "node:path";\n\n'
        "function f(n) {\n  const g = () => sep;\n  let m = n;\n  return g() + m;\n}\n"
    )


def test_a_template_over_several_lines_keeps_its_text():
    assert "`a\n      b\nc`" in spliced(
        "class K {\n\tf() {}\n}", "function f() {\n  return `a\n      b\nc`;\n}"
    )


@pytest.mark.parametrize(
    "reply",
    ["I cannot.", "function f(n) {}", "function f(n) { return (; }", "function g() { return 1 }"],
)
def test_what_is_no_body_is_rejected(reply):
    assert "function" not in spliced("function f(n) {}", reply)


def test_nothing_but_the_body_changes_whatever_surrounds_it():
    random, pieces = (
        Random(0),
        ["// é😀\u2028x\n", "const s = '}';\n", "\n", "/* { */\n\n", "let t = `\n}`;\n"],
    )
    for _ in range(100):
        above, below = ("".join(random.choices(pieces, k=3)) for _ in range(2))
        result = spliced(f"{above}function f(n) {{}}\n{below}", "const f = (n) => n")
        assert result == f"{above}function f(n) {{\n  return n;\n}}\n{below}"


@pytest.mark.parametrize(
    ("lines", "read"),
    [
        ("@example f(1) // => 2", [("f(1)", "2")]),
        ("@example\nf(1); // returns 2", [("f(1)", "2")]),
        ("@example\nf(1)\n// => [1, 2]\nf(2)\n//=> 'a'", [("f(1)", "[1, 2]"), ("f(2)", "'a'")]),
        ("@example\nf(1)\n2", [("f(1)", "2")]),
        ("@example\n// returns 2\nf(1);\n// returns 3\nf(2);", [("f(1)", "2"), ("f(2)", "3")]),
        (
            "@example\n```ts\nimport { f } from 'm';\nconsole.log(f(1)); // 2 (twice)\n```",
            [("f(1)", "2")],
        ),
        (
            "@example\nf({\n  a: 1,\n})\n// => {\n//   b: 2\n// }",
            [("f({\na: 1,\n})", "{\nb: 2\n}")],
        ),
        (
            "@example\nexpect(f(1)).toEqual([2]);\nassert.equal(f(2), 3)",
            [("f(1)", "[2]"), ("f(2)", "3")],
        ),
        ("@example\nf('http://a') // throws a TypeError", [("f('http://a')", "TypeError")]),
        ("@example\nconst r = f(1); // => 2", [("const r = f(1)\nr", "2")]),
        ("@example\nf(1) // the usual case", [("f(1)", "")]),
        (">>> f(1)\nTrue\nf(2) == 3\nf(3) ➞ 4", [("f(1)", "True"), ("f(2)", "3"), ("f(3)", "4")]),
        ("So f(n) => n + 1.\nf(n) === 2\n@param n as in f(1)", []),
    ],
)
def test_examples_are_read_as_people_write_them(lines, read):
    comment = "".join(f" * {line}\n" for line in lines.split("\n"))
    function = open_function(f"/**\n{comment} */\nfunction f(n) {{}}", "f", TS)
    assert [(example.probe.source, example.want) for example in function.spec.examples] == read


def test_a_comment_after_the_closing_brace_is_no_part_of_the_body(tmp_path):
    function = open_function("function f(n) {} // mine\n", path=tmp_path / "m.js")
    candidate = function.prompting.read_candidate(
        Sample("code", 0, "function f(n) { return n } // theirs")
    )
    saved = apply_edits(function.source.text, function.bodies.edits(candidate))
    assert saved.split() == ["function", "f(n)", "{", "return", "n", "}", "//", "mine"]
