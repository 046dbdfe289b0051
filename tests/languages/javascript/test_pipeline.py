"""The same pipeline, with Deno running the candidates."""

import json
import re
import select
import socket
from pathlib import Path

import pytest

from candor.core.text import apply_edits
from editor import Editor
from harness import candor, judge, open_function, suggest_file
from mock_endpoint import MockEndpoint

TS = Path("/nowhere/m.ts")
DOUBLE = "/** @example double(2) // => 4 */\nexport function double(n: number): number {}\n"


def define(signature, *bodies):
    return [f"function {signature} {{ {body} }}" for body in bodies]


RIGHT = define("double(n)", "return 2 * n;", "return n + n;", "return n * 2;")


def test_agreeing_candidates_are_suggested_and_written_with_the_files_line_ends(tmp_path):
    (path := tmp_path / "m.ts").write_bytes(b"\xef\xbb\xbf" + DOUBLE.replace("\n", "\r\n").encode())
    report = json.loads(suggest_file(path, RIGHT, "--json", "--write").stdout)
    assert (report["verdict"], report["guarantee"], report["checks"]["inputs"] > 8) == (
        "suggest",
        "estimated",
        True,
    )
    assert path.read_bytes().startswith(b"\xef\xbb\xbf/**")
    assert path.read_bytes().endswith(b"{\r\n  return 2 * n;\r\n}\r\n")
    path.write_text(DOUBLE.replace("{}", "{ return n; }"))
    assert "refuted" in candor("check", tmp_path, "--model", "none").stdout


@pytest.mark.parametrize(
    ("text", "bodies"),
    [
        (
            "/** The middle. */\nfunction f(xs: number[]) {}",
            ["return xs.toSorted()[0];", "return xs[0];"],
        ),
        ("/** Sort. @param {number[]} xs */\nfunction f(xs) {}", ["xs.sort();", "xs.reverse();"]),
        ("/** Close it. */\nfunction f(xs: string) {}", ["return xs + '*/';", "return xs;"]),
        (
            "/** Odd? */\nfunction f(xs: number) {}",
            ["return xs % 2 === 1;", "return Number(xs % 2 === 1);"],
        ),
        (
            "interface A { k: 'x' | 'y'; n?: number }\n"
            "class K {\n  all: A[] = [];\n  /** Add. */\n  f(xs: A) {}\n}",
            ["this.all.push(xs);", "this.all.push(xs, xs);"],
        ),
    ],
)
def test_an_answer_becomes_an_example_that_only_its_camp_passes(text, bodies):
    candidates, winners = define("f(xs)", *bodies), set()
    question = judge(text, candidates, path=TS).question
    for outcome in question.outcomes:
        edits = open_function(text, path=TS).answers.add_outcome(
            question.probe, outcome, question.outcomes
        )
        report = judge(apply_edits(text, edits), candidates, path=TS)
        assert (report.checks.passing, report.unusable) == (1, ())
        winners.add(report.best.body)
    assert winners == set(bodies)


def test_contracts_guard_and_postconditions_are_mined():
    text = "/**\n * @pre xs.length > 0\n * @post xs.includes(result)\n */\n"
    text += "const f = (xs: number[]) => {};"
    report = judge(text, define("f(xs)", "return 0;", "return Math.max(...xs);"), path=TS)
    assert (report.checks.passing, report.best.body) == (1, "return Math.max(...xs);")
    text = "/** @example f([2, 1]) // => [1, 2] */\nasync function f(xs: number[]) {}"
    report = judge(text, define("f(xs)", *["return xs.toSorted((a, b) => a - b);"] * 4), path=TS)
    assert any("result[i - 1] <= x" in condition.expression for condition in report.postconditions)


@pytest.mark.parametrize(
    ("body", "verdict", "said"),
    [
        ("if (n === 987) return twice(n); return 2 * n;", "abstain", "undefined name 'twice'"),
        ("while (true);", "abstain", "does not finish"),
        ("Deno.exit(0);", "abstain", "ended its process"),
        ("return pad(n);", "unverified", "left-pad"),
        ("return later(n);", "unverified", "not written yet"),
    ],
)
def test_each_obstacle_is_named(body, verdict, said):
    text = f'import pad from "left-pad";\n{DOUBLE}function later(n) {{}}\nconsole.log(double(1));'
    report = judge(text, define("double(n)", body), "double", TS)
    assert (report.verdict, said in report.reason) == (verdict, True)


@pytest.mark.parametrize(
    ("suffix", "other", "importing"),
    [
        (".ts", "export enum E { Two = 2 }", 'import { E } from "./other.js";'),
        (".js", "module.exports = { E: { Two: 2 } };", 'const { E } = require("./other");'),
    ],
)
def test_the_projects_modules_are_sent_in(tmp_path, suffix, other, importing):
    (tmp_path / f"other{suffix}").write_text(other)
    text = f"{importing}\n{DOUBLE.replace(': number', '')}"
    report = judge(text, define("double(n)", "return E.Two * n;"), path=tmp_path / f"m{suffix}")
    assert report.checks.examples_passed == 1


@pytest.mark.parametrize("sandbox", ["native", "portable"])
def test_our_files_and_listener_are_out_of_reach(tmp_path, sandbox):
    (canary := tmp_path / ".env").write_text("4")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        attempts = define(
            "double(n)",
            f"return Number(Deno.readTextFileSync('{canary}'));",
            f"Deno.removeSync('{canary}'); return 4;",
            f"return import('file://{canary}', {{ with: {{ type: 'text' }} }})"
            ".then((m) => Number(m.default));",
            f"return Deno.connect({{ port: {listener.getsockname()[1]} }}).then(() => 4);",
            "return Deno.env.get('PATH') && 4;",
        )
        assert judge(DOUBLE, attempts, path=TS, sandbox=sandbox).checks.passing == 0
        assert (select.select([listener], [], [], 0)[0], canary.read_text()) == ([], "4")


def test_another_language_is_left_alone_until_asked(tmp_path):
    (path := tmp_path / "m.rs").write_text("fn f() {}")
    done = candor("suggest", path)
    assert (done.returncode, "not supported" in done.stderr) == (2, True)
    with Editor() as editor:
        at = editor.open("fn f() {}", language="rust")
        uri = at["textDocument"]["uri"]
        assert (
            editor.lenses(uri),
            editor.complete(at, 2),
            editor.all_heard("window/showMessage"),
        ) == ([], [], [])
        editor.execute({"command": "candor.generate", "arguments": [{"uri": uri}]})
        assert "rust is not supported" in editor.all_heard("window/showMessage")[0]["message"]


@pytest.mark.parametrize(
    "body", ["", " ", "\n", "\n  \n", ' throw new Error("TODO"); ', "\n  // TODO\n"]
)
@pytest.mark.parametrize("is_rich", [False, True])
def test_accepting_ghost_text_gives_the_same_file_as_applying(body, is_rich):
    with (
        MockEndpoint(lambda _: RIGHT[0]) as endpoint,
        Editor(endpoint=endpoint.url, extensions=is_rich) as editor,
    ):
        text, uri = DOUBLE.replace("{}", f"{{{body}}}"), "untitled:Untitled-1"
        editor.open(text, language="typescript")
        editor.choose(at := editor.at(uri, text.index("{") + 1), "Generate")
        editor.accept(at, *editor.complete(at))
        kept = "\n  // TODO" * ("//" in body)
        expected = DOUBLE.replace("{}", f"{{{kept}\n  return 2 * n;\n}}")
        assert re.sub(r"\n +\n(?=})|\n (?=})", "\n", editor.texts[uri]) == expected


def test_bodies_that_differ_in_an_operator_are_no_copies():
    bodies = define("double(n)", "return n + n;", "return n * n;")
    assert judge(DOUBLE, bodies, path=TS).verdict == "ask"
