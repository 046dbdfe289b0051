"""Questions at a terminal."""

import itertools
import json
import os
import pty
import subprocess
import sys

import pytest

from harness import CANDOR, MEAN_MEDIAN, MEDIAN, UPPER_MEDIAN, define, passes, spellings
from mock_endpoint import MockEndpoint, error


def at_terminal(path, candidates, typed, *arguments):
    (given := path.with_name("given.json")).write_text(json.dumps(candidates))
    command = [*CANDOR, "suggest", path, "--model", "none", "--interpreter", sys.executable]
    ours, theirs = pty.openpty()
    with open(ours, "wb", buffering=0) as keyboard, open(theirs, "wb") as screen:
        keyboard.write(typed.encode())
        command += ["--candidates", given] * bool(candidates) + ["--write", *arguments]
        status = subprocess.run(
            command, stdin=screen, stdout=screen, stderr=screen, timeout=100
        ).returncode
        return status, os.read(ours, 1 << 16).decode()


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "stats.py").write_text(MEDIAN)
    return path


def test_an_answer_is_saved_with_the_suggestion_that_it_leads_to(file):
    written = set()
    for typed in ("a\n", "b\n"):
        file.write_text(MEDIAN)
        assert at_terminal(file, [UPPER_MEDIAN, MEAN_MEDIAN], typed)[0] == 0
        assert file.read_text().count(">>>") == 2
        written.add("statistics" in file.read_text())
    assert written == {False, True}


@pytest.mark.parametrize("typed", ["\n", "s\n\n", "what?\n\n"])
def test_without_an_answer_the_file_stays_as_it_was(file, typed):
    status, screen = at_terminal(file, [UPPER_MEDIAN, MEAN_MEDIAN], typed)
    assert (status, file.read_text(), "Answer, or Enter" in screen) == (1, MEDIAN, True)


def test_an_answer_is_saved_though_no_candidate_gives_it(file):
    status, screen = at_terminal(file, [UPPER_MEDIAN, MEAN_MEDIAN], "123456\n")
    assert (status, "Wrote your answers on median" in screen) == (1, True)
    assert "== 123456" in file.read_text()
    assert file.read_text().endswith("    pass\n")


def test_an_answer_is_saved_though_the_model_then_fails(file):
    def respond(request):
        return error(500, "Down.") if "123456" in request.message else None

    replies = itertools.cycle([UPPER_MEDIAN, MEAN_MEDIAN])
    with MockEndpoint(lambda _: next(replies), respond=respond) as endpoint:
        options = ["--model", "mock-model", "--endpoint", endpoint.url]
        status, screen = at_terminal(file, None, "123456\n", *options)
    assert (status, "Down." in screen, "== 123456" in file.read_text()) == (3, True, True)


def test_a_wrong_row_takes_the_right_value_and_is_decided_again(file):
    stub = (
        'def level(n: int) -> int:\n    """The same for all.\n\n    >>> level(0)\n    7\n    """\n'
    )
    rising, flat = define("level(n)", "return 7 + n", "return 7")
    file.write_text(stub)
    candidates = [*spellings(rising, 18), *spellings(flat, 2)]
    status, screen = at_terminal(file, candidates, "9\n1\nwhat?\n7\n\n", "--review", "--risk=.5")
    assert (status, "not a Python value" in screen) == (0, True)
    assert (file.read_text().count(">>>"), file.read_text()[-9:]) == (2, "return 7\n")
    assert passes(file)


@pytest.mark.parametrize("flag", ["--json", "--no-input"])
def test_a_program_is_never_asked(file, flag):
    status, screen = at_terminal(file, [UPPER_MEDIAN, MEAN_MEDIAN], "a\n", flag)
    assert (status, "Answer, or Enter" in screen) == (1, False)


def test_a_lone_candidate_is_backed_by_confirming_a_ready_made_call(file):
    file.write_text("def double(n: int) -> int: ...\n")
    assert at_terminal(file, define("double(n)", "return 2 * n"), "a\n")[0] == 0
    assert ">>> double(" in file.read_text()
