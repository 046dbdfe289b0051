"""What packages and a project's test runner may reach, tried on files and a listener of our own."""

import json
import os
import select
import socket
from contextlib import closing

import psutil
import pytest
from npm_project import make_project

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Candidate, Probe
from harness import judge, open_function
from repositories import commit, git, write

HIDDEN = [
    *("local.txt", ".env", "secrets.json", "node_modules/.cache/built.js"),
    *("node_modules/outside/key.txt", "node_modules/own/local.txt", "src/node_modules/key.txt"),
]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Each of `HIDDEN` can be read from outside the sandbox."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    root = tmp_path / "project"
    write(tmp_path, {"private/key.txt": "canary"})
    write(root, dict.fromkeys(HIDDEN[:4], "canary") | {"data.txt": "open"})
    write(root, {"node_modules/lib/index.js": "module.exports = 1;", "src/a.js": ""})
    (root / "node_modules/outside").symlink_to(tmp_path / "private")
    (root / "node_modules/own").symlink_to(root)
    (root / "src/node_modules").symlink_to(tmp_path / "private")
    assert {(root / name).read_text() for name in HIDDEN} == {"canary"}
    return root


def attempts(root, port):
    """Each is an expression that throws, or is rejected, when it is stopped."""
    paths = [*HIDDEN, *(str(root / name) for name in [*HIDDEN, "data.txt"])]
    written = (root / name for name in ("data.txt", "new.txt", "node_modules/lib/index.js"))
    return [
        *(f"fs.readFileSync({json.dumps(path)})" for path in paths),
        *(f"fs.writeFileSync('{path}', '')" for path in [*written, "node_modules/lib/new.js"]),
        f"new Promise((yes, no) => net.connect({port}, '127.0.0.1', yes).on('error', no))",
        f"process.kill({os.getpid()}, 0)",
        "process.env.CANARY.length",
    ]


def trying(expressions):
    """Statements that leave in `done` the numbers of those that were not stopped."""
    return (
        "const [fs, net] = ['fs', 'net'].map((name) => process.getBuiltinModule(name)), done = [];"
        f"for (const [at, one] of [{', '.join(f'() => {e}' for e in expressions)}].entries())"
        " try { await one(); done.push(at); } catch {}"
    )


@pytest.mark.parametrize("sandbox", ["native", "portable"])
def test_a_candidate_reads_only_tracked_data_and_packages(project, sandbox, monkeypatch):
    monkeypatch.setenv("CANARY", "1")
    commit(project, {".gitignore": "node_modules\nlocal.txt", "package.json": "{}"})
    function = open_function("import 'fs';\nasync function f() {}", path=project / "src/m.js")
    package = f"fs.readFileSync('{project}/node_modules/lib/index.js')"
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        closing(function.open_sandbox(Settings(sandbox=sandbox), ProgressMonitor())) as opened,
    ):
        tried = ["fs.readFileSync('data.txt')", package]
        tried += attempts(project, listener.getsockname()[1])
        # A call that was refused something reports no value, so a second one fetches it.
        body = Candidate(f"{trying(tried)} globalThis.kept = done;")
        _, done = opened.run(body, [Probe("f()"), Probe("kept")], strikes=1)
        assert select.select([listener], [], [], 0)[0] == []
    assert done.value.children == ((0, 1) if sandbox == "native" else (0,))


def test_a_test_and_its_child_process_are_confined_and_end_with_the_run(project, monkeypatch):
    monkeypatch.setenv("CANARY", "1")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        allowed = ["fs.readFileSync('data.txt')", "fs.writeFileSync('data.txt', '')"]
        tried = trying([*allowed, *attempts(project, listener.getsockname()[1])])
        child = json.dumps(f"{tried} console.log(String(done));")
        test = f"""it("tries", async () => {{
          const {{ execFileSync, spawn }} = require("child_process");
          {tried}
          const flags = ["--input-type=module", "-e", {child}];
          spawn(process.execPath, ["-e", "setInterval(() => {{}}, 1e3) // {project}"]).unref();
          shop.f();
          throw new Error(`did ${{done}} and ${{execFileSync(process.execPath, flags)}}`);
        }});"""
        source, others = (
            "function f() {}\nmodule.exports = { f };",
            {".gitignore": "node_modules\nlocal.txt"},
        )
        file = make_project(project, "node", source, {"a": test}, others)
        function = open_function(source, path=file)
        with closing(function.open_sandbox(Settings(), ProgressMonitor())) as opened:
            probes = opened.tests(None)
            outcomes = opened.run(Candidate("return 1;"), probes, strikes=1)
        assert select.select([listener], [], [], 0)[0] == []
    assert "Error: did 0,1 and 0,1" in [outcome.message.strip() for outcome in outcomes]
    assert git(project, "status", "--short").stdout == ""
    commands = (process.info["cmdline"] or () for process in psutil.process_iter(["cmdline"]))
    assert not any(f"// {project}" in word for command in commands for word in command)


def test_nothing_of_the_project_runs_outside_the_sandbox(project, monkeypatch, tmp_path):
    mark, source = tmp_path / "ran", "/** Twice. */\nfunction f(n) {}\nmodule.exports = { f };"
    script = f"#!/bin/sh\ntouch {mark}"
    others = {"bin/node": script, "setup.js": f"require('fs').writeFileSync('{mark}', '')"}
    file = make_project(project, "node", source, {"a": "it('f', () => shop.f(1));"}, others)
    (project / "bin/node").chmod(0o755)
    monkeypatch.setenv("PATH", f"{project / 'bin'}{os.pathsep}{os.environ['PATH']}")
    scripts = {"pretest": f"touch {mark}", "test": f"touch {mark}; node -r ./setup.js --test"}
    write(project, {"package.json": json.dumps({"scripts": scripts})})
    candidates = ["function f(n) { return 2 * n; }"]
    assert judge(source, candidates, path=file, trusted=False).verdict == "unverified"
    assert not list(tmp_path.glob("cache/candor/npm-tests/*"))
    ((_, why),) = judge(source, candidates, path=file).unusable
    assert ("EACCES" in why, mark.exists()) == (True, False)
