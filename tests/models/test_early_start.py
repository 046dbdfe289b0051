"""Work that begins when the cursor rests in a stub."""

import time

import psutil
from local_support import tiny_model

from editor import Editor
from harness import DOUBLE, define, eventually, is_alive
from mock_endpoint import MockEndpoint

URI = "untitled:Untitled-1"


def rest(editor, at):
    editor.notify("candor/cursor", {"uri": at["textDocument"]["uri"], "position": at["position"]})


def children(editor):
    return list(filter(is_alive, psutil.Process(editor.process.pid).children()))


def test_nothing_goes_to_an_endpoint():
    with (
        MockEndpoint(lambda _: define("double(n)", "return 2 * n")[0]) as endpoint,
        Editor(endpoint=endpoint.url, extensions=True) as editor,
    ):
        editor.choose(editor.open(DOUBLE, "untitled:first"), "Generate")
        before = len(endpoint.requests)
        rest(editor, editor.open(DOUBLE))
        time.sleep(1.5)
        assert (len(endpoint.requests), children(editor)) == (before, [])


def test_only_a_loaded_model_starts_early_and_typing_stops_it(tmp_path):
    folder = str(tiny_model(tmp_path, "gpt2"))

    def verdict(at):
        editor.choose(at, "Generate")
        return editor.hover(editor.at(at["textDocument"]["uri"], "double(")).rpartition("---")[2]

    with Editor(extensions=True, model=folder, rounds=1, samples=2, bodyTokens=64) as editor:
        rest(editor, first := editor.open(DOUBLE, "untitled:first"))
        time.sleep(1.5)
        assert children(editor) == []
        expected = verdict(first)
        (model,) = children(editor)

        def sandboxes():
            return [child for child in children(editor) if child != model]

        rest(editor, at := editor.open(DOUBLE))
        eventually(sandboxes)
        editor.replace(URI, len(DOUBLE), len(DOUBLE), "\n")
        eventually(lambda: not sandboxes())
        rest(editor, at)
        eventually(sandboxes)
        assert verdict(at) == expected
        eventually(lambda: not sandboxes())
