"""What the guest reports of generators, contracts, refused effects and a second run."""

import json
import socket
from contextlib import closing
from pathlib import Path

import pytest

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Candidate, Probe
from candor.core.value import Node
from candor.languages.javascript.inputs.values import show
from candor.languages.javascript.runtime import session
from harness import open_function


def run(text, body, *calls, imports=(), again=False):
    function = open_function(text, path=Path("/nowhere/m.ts"))
    with closing(function.open_sandbox(Settings(), ProgressMonitor())) as opened:
        probes = list(map(Probe, calls))
        return opened.run(Candidate(body, imports), probes, strikes=3, again=again)


@pytest.mark.parametrize("kind", ["", "async "])
def test_a_generators_return_value_counts(kind):
    text = f"{kind}function* f(n) {{}}"
    counted, plain = run(text, "yield 1; yield 2; return n;", "f(0)", "f()")
    assert counted.value == Node("generator", "", (Node("list", "", (1, 2)), 0))
    assert plain.value == Node("iterator", "", (1, 2))
    assert run(text, "", show(counted.value))[0].value == counted.value


@pytest.mark.parametrize("kind", ["", "async "])
def test_a_postcondition_sees_the_items_or_is_not_checked(kind):
    text = f"/** @post result.every((x) => x <= 1) */\n{kind}function* f(n) {{}}"
    body = "for (let i = 0; i < n; i++) yield i;"
    right, wrong, endless = run(text, body, "f(2)", "f(3)", "f(Infinity)")
    assert (bool(right.checked), right.breach, right.value.children) == (True, "", (0, 1))
    assert wrong.breach.startswith("post: ")
    assert (endless.kind, bool(endless.checked), endless.breach) == ("returned", False, "")


@pytest.mark.parametrize(
    ("kind", "made"),
    [
        ("", "{}.values()"),
        ("", "new Set({}).values()"),
        ("", "(function* () {{ yield* {}; }})()"),
        ("async ", "(async function* () {{ yield* {}; }})()"),
    ],
)
def test_a_contract_does_not_drain_an_argument(kind, made):
    contracts = "/**\n * @pre xs.every((x) => x >= 0)\n * @post result === xs.length\n */"
    body = "return (await Array.fromAsync(xs)).length;" if kind else "return [...xs].length;"
    calls = (f"f({made.format(items)})" for items in ([1, 2], [1, -2]))
    valid, invalid = run(f"{contracts}\n{kind}function f(xs) {{}}", body, *calls)
    assert (valid.value, bool(valid.checked), valid.breach) == (2, True, "")
    assert (invalid.reached, "pre: " in invalid.message) == (False, True)


def test_a_refused_effect_is_reported_though_the_code_hides_it(tmp_path, monkeypatch):
    lines, read = [], session.read_outcome
    monkeypatch.setattr(session, "read_outcome", lambda line: lines.append(line) or read(line))
    (canary := tmp_path / "x").write_text("kept")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        deleting, writing = ["delete", f"delete '{canary}'"], ["write", f"write '{canary}'"]
        starting, calling = ["process", "start 'ls'"], ["network", f"connect to 127.0.0.1:{port}"]
        attempts = {
            "Deno.removeSync(path)": deleting,
            "void Deno.remove(path).catch(() => {})": deleting,
            "rmSync(path, { force: true })": deleting,
            "unlink(path)": deleting,
            "Deno.writeTextFile(path, '')": writing,
            "void fs.writeFile(path, '', () => {})": writing,
            "fs.openSync(path, 'r+')": writing,
            "fs.renameSync(path + '.new', path)": writing,
            "execSync('ls')": starting,
            "new Deno.Command('ls').output()": starting,
            f"fetch('http://127.0.0.1:{port}')": calling,
            f"void fetch('http://127.0.0.1:{port}').catch(() => {{}})": calling,
            f"void net.connect({port}, '127.0.0.1').on('error', () => {{}})": calling,
            f"void http.get('http://127.0.0.1:{port}').on('error', () => {{}})": calling,
            "fs.readFileSync(path)": None,
        }
        imports = (
            'import fs, { rmSync } from "node:fs";',
            'import { unlink } from "node:fs/promises";',
            'import { execSync } from "node:child_process";',
            'import net from "node:net";',
            'import http from "node:http";',
        )
        steps = ", ".join(f"() => {attempt}" for attempt in attempts)
        body = f"const path = '{canary}'; try {{ await [{steps}][n](); }} catch {{}} return 4;"
        calls = (f"f({n})" for n in range(len(attempts)))
        outcomes = run("async function f(n) {}", body, *calls, imports=imports)
    reported = dict(zip(attempts, (json.loads(line).get("effects") for line in lines), strict=True))
    assert reported == {attempt: effect and [effect] for attempt, effect in attempts.items()}
    assert [outcome.kind for outcome in outcomes] == ["blocked"] * (len(attempts) - 1) + [
        "returned"
    ]
    assert canary.read_text() == "kept"


def test_the_second_run_is_at_another_time_and_place():
    changing = [
        "new Date(0).getDate()",
        "(1234.5).toLocaleString()",
        "new Date().getUTCFullYear()",
        "Math.floor(Date.now() / 864e5 / 300)",
        "Temporal.Now.plainDateISO().year",
        "new Intl.DateTimeFormat('en', { year: 'numeric' }).format()",
    ]
    steady = ["new Date(0)", "new Date() instanceof Date", "Date.UTC(2000, 1)", "'I'.toLowerCase()"]
    first, second = (
        run("function f() {}", "", *changing, *steady, again=again) for again in (False, True)
    )
    assert {outcome.kind for outcome in first + second} == {"returned"}
    differs = [a.value != b.value for a, b in zip(first, second, strict=True)]
    assert differs == [True] * len(changing) + [False] * len(steady)
