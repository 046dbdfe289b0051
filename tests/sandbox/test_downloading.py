"""Pyodide is downloaded only with consent. The registry here is a listener of ours."""

import json
import os
import pty
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from editor import Editor
from harness import DOUBLE, define
from mock_endpoint import MockEndpoint

WITHOUT_NATIVE = [
    sys.executable,
    "-c",
    "import runpy, candor.sandbox.selftest as s; s._NATIVE.clear()\n"
    "runpy.run_module('candor', run_name='__main__')",
]
RIGHT = define("double(n)", "return 2 * n", "return n + n", "return n * 2")


@pytest.fixture
def fetched(tmp_path, monkeypatch):
    paths = []

    class Registry(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Registry) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("NPM_CONFIG_REGISTRY", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield paths
        server.shutdown()


def command_for(path, text, candidates):
    path.write_text(text)
    (given := path.with_name("c.json")).write_text(json.dumps(candidates))
    return [*WITHOUT_NATIVE, "suggest", path, "--model", "none", "--candidates", given]


@pytest.mark.parametrize("sandbox", ["auto", "portable"])
def test_with_nobody_to_ask_only_the_setting_is_consent(tmp_path, fetched, sandbox):
    command = [*command_for(tmp_path / "m.py", DOUBLE, RIGHT), "--json", "--sandbox", sandbox]
    report = json.loads(subprocess.run(command, capture_output=True).stdout)
    assert (report["verdict"], bool(fetched)) == ("unverified", sandbox == "portable")
    assert ("--sandbox portable" in report["reason"]) == (sandbox == "auto")


@pytest.mark.parametrize(("flags", "answer"), [([], "y"), ([], "n"), (["--no-input"], "y")])
def test_a_terminal_is_asked(tmp_path, fetched, flags, answer):
    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    command = [*command_for(tmp_path / "m.py", DOUBLE, RIGHT), *flags]
    shown = b""
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with suppress(OSError):
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    assert (b"Download" in shown, bool(fetched)) == (not flags, answer == "y" and not flags)


@pytest.mark.parametrize("answer", [{"title": "Yes"}, {"title": "No"}, None])
def test_the_editor_is_asked_until_it_answers(fetched, answer):
    with (
        MockEndpoint(lambda _: RIGHT[0]) as endpoint,
        Editor([*WITHOUT_NATIVE, "serve"], endpoint=endpoint.url) as editor,
    ):
        editor.answers["window/showMessageRequest"] = answer
        for uri in ("untitled:a", "untitled:b"):
            editor.complete(editor.open(DOUBLE, uri))
        asked, *again = editor.all_heard("window/showMessageRequest")
    assert len(again) == (answer is None)
    assert "Pyodide" in asked["message"]
    assert bool(fetched) == (answer == {"title": "Yes"})


def test_javascript_needs_no_download(tmp_path, fetched):
    text = "/** @example double(2) // => 4 */\nfunction double(n) {}\n"
    candidates = [f"function double(n) {{ return {r}; }}" for r in ("2 * n", "n + n", "n * 2")]
    done = subprocess.run(command_for(tmp_path / "m.js", text, candidates), capture_output=True)
    assert (done.returncode, fetched) == (0, [])
