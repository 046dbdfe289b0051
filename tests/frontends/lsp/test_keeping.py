"""A result belongs to its function, and lasts until that function changes."""

import threading
import time

import pytest

from editor import AUTOMATIC
from harness import DOUBLE, MEAN_MEDIAN, MEDIAN, UPPER_MEDIAN, define, eventually

URI = "file:///nowhere/m.py"
(RIGHT,) = define("double(n)", "return 2 * n")
OTHER = "def other():\n    \n    return 1\n\n\n"


def generate(editor, name="double(", uri=URI):
    return editor.begin_command(editor.action(editor.at(uri, name), "Generate")["command"])


def is_suggested(editor, uri=URI):
    return any(title.startswith("Candor: suggested") for title in editor.titles(uri))


@pytest.fixture
def waiting(start):
    """An editor whose request for `double` waits at the gate."""
    gate = threading.Event()
    editor, endpoint = start(RIGHT, gate=gate, extensions=True)
    editor.open(OTHER + DOUBLE, URI)
    request = generate(editor)
    eventually(lambda: endpoint.requests)
    yield editor, gate, request
    gate.set()


@pytest.mark.parametrize("typed", ['"""One."""', "x = [1, 2]", "def double(n): pass"])
def test_typing_in_another_function_stops_nothing(waiting, typed):
    editor, gate, request = waiting
    for length, part in ((0, typed[:5]), (5, typed[5:])):
        at = OTHER.index("\n    return") + length
        editor.replace(URI, at, at, part)
        time.sleep(0.3)
    gate.set()
    request.result(60)
    assert (is_suggested(editor), editor.messages()) == (True, [])


def test_a_result_that_arrives_while_its_function_is_hidden_is_kept(waiting):
    editor, gate, request = waiting
    editor.retype(URI, "    \n", '    """One.\n')
    gate.set()
    request.result(60)
    editor.retype(URI, "One.", 'One."""')
    assert is_suggested(editor)


def test_editing_the_function_itself_stops_the_work_and_says_so(waiting):
    editor, _, request = waiting
    editor.retype(URI, "Twice", "Thrice")
    request.result(60)
    assert editor.messages() == ["Candor: Stopped work on double, since it has changed."]


def test_work_goes_on_while_the_file_is_closed(waiting):
    editor, gate, request = waiting
    editor.close(URI)
    gate.set()
    request.result(60)
    assert "Open m.py for the result on double" in editor.messages()[0]
    for _ in range(2):
        editor.open("# moved\n" + OTHER + DOUBLE, URI)
        assert is_suggested(editor)
        editor.close(URI)


def test_the_cursor_is_placed_when_asking_and_not_when_the_result_arrives(waiting):
    editor, gate, request = waiting
    assert len(editor.all_heard("candor/focus")) == 1
    gate.set()
    request.result(60)
    assert (len(editor.all_heard("candor/focus")), is_suggested(editor)) == (1, True)


def test_results_and_skipped_questions_outlast_a_killed_server(start, tmp_path):
    def asked(editor):
        return eventually(lambda: editor.diagnostics.get(URI))[0]["message"]

    editor, _ = start(UPPER_MEDIAN, MEAN_MEDIAN, keepIn=str(tmp_path))
    at = editor.open(MEDIAN, URI)
    editor.choose(at, "Generate")
    first = asked(editor)
    editor.choose(at, "Skip")
    second = asked(editor)
    editor.process.kill()
    editor, endpoint = start(UPPER_MEDIAN, MEAN_MEDIAN, keepIn=str(tmp_path))
    editor.open(MEDIAN, URI)
    assert (asked(editor), endpoint.requests) == (second, [])
    editor.choose(at, "Try harder")
    assert asked(editor) != first


def retype_the_prose(editor):
    editor.retype(URI, "middle", "central")


def skip_the_question(editor):
    editor.choose(editor.at(URI, "median("), "Skip")


def change_a_helper(editor):
    editor.retype(URI, "= 1", "= 2")


def close_and_reopen(editor):
    editor.close(URI)
    editor.open(editor.texts[URI], URI)


@pytest.mark.parametrize(
    "meanwhile", [retype_the_prose, skip_the_question, change_a_helper, close_and_reopen]
)
def test_a_late_answer_goes_to_the_question_that_was_asked_and_only_once(start, meanwhile):
    editor, _ = start(UPPER_MEDIAN, MEAN_MEDIAN)
    at = editor.open("value = 1\n" + MEDIAN, URI)
    editor.choose(at, "Generate")
    late = editor.action(at, ".")
    call, _, result = late["title"].removeprefix("Answer: ").partition(" → ")
    meanwhile(editor)
    editor.execute(late["command"])
    editor.execute(late["command"])
    assert editor.texts[URI].count(f">>> {call}\n    {result}\n") == 1
    assert "answered already" in editor.messages()[-1]


def test_a_search_that_made_way_for_a_request_is_taken_up_again(start):
    clamp = 'def clamp(x: int) -> int:\n    """post: 0 <= result <= 9"""\n'
    editor, _ = start(*define("clamp(x)", "return max(0, min(x, 9))"), proofSeconds=4)
    at, other = editor.open(clamp, URI), editor.open("def f():\n    return 1\n", "untitled:f")
    editor.complete(at)
    editor.choose(other, "Check f")
    eventually(lambda: "proved" in editor.hover(at))


def test_a_suggestion_whose_helper_changed_is_run_again_without_drawing(start):
    editor, endpoint = start(*define("double(n)", "return K * n"))
    at = editor.open("K = 2\n" + DOUBLE, URI)
    editor.complete(at)
    endpoint.requests.clear()
    editor.retype(URI, "2", "1 + 1")
    assert editor.complete(at, AUTOMATIC) == []
    editor.execute(editor.lenses(URI)[1])
    assert (is_suggested(editor), endpoint.requests) == (True, [])


SUMS = """\
from parts import PARTS
def add(n):
    total = 0
    for _ in range(PARTS):
        total += n
    return total
"""


@pytest.mark.parametrize(
    ("name", "old", "new", "is_stale"),
    [
        ("sums", "    return total", "        return total", True),
        ("parts", "2", "3", True),
        ("m", "start = 0", "start = 1", True),
        ("m", "sums.add(n)", "sums.add(n) + 1", True),
        ("sums", "def add(n):", "# Adds.\ndef add(n):\n    'Adds.'", False),
        ("parts", "OTHER = 0", "OTHER = 1", False),
    ],
)
def test_evidence_is_stale_once_anything_that_it_rests_on_changes(
    start, tmp_path, name, old, new, is_stale
):
    texts = {"sums": SUMS, "parts": "PARTS = 2\nOTHER = 0\n"}
    texts["m"] = (
        "import sums\nclass A:\n    start = 0\n    def add(self, n):\n        return sums.add(n)\n"
        "    def double(self, n: int) -> int:\n        'A().double(2) -> 4'\n"
    )
    editor, _ = start(*define("double(self, n)", "return self.start + self.add(n)"))
    uris = {module: (tmp_path / f"{module}.py").as_uri() for module in texts}
    for module, text in texts.items():
        (tmp_path / f"{module}.py").write_text(text)
        at = editor.open(text, uris[module])
    editor.accept(at, *editor.complete(at))
    assert editor.titles(uris["m"])[0].startswith("Candor: checked")
    editor.retype(uris[name], old, new)
    assert ("stale" in editor.titles(uris["m"])[0]) == is_stale


def test_an_improvement_is_shown_and_applied_to_the_file_as_it_is_now(start, tmp_path):
    gate, uri = threading.Event(), (tmp_path / "m.py").as_uri()
    text = OTHER + "def guess():\n    return 2\n\ndef score():\n    return -abs(guess() - 9)\n"
    editor, endpoint = start(*define("guess()", "return 8"), gate=gate, extensions=True)
    editor.open(text, uri)
    request = editor.begin_command(editor.action(editor.at(uri, "guess("), "against")["command"])
    eventually(lambda: endpoint.requests)
    editor.retype(uri, "    \n", '    """One.\n')
    time.sleep(0.3)
    editor.retype(uri, "One.", 'One."""')
    gate.set()
    request.result(60)
    (diff,) = editor.all_heard("candor/showDiff")
    assert (diff["before"], diff["after"]) == (now := editor.texts[uri], now.replace("n 2", "n 8"))
    editor.execute(diff["apply"])
    assert editor.texts[uri] == diff["after"]
