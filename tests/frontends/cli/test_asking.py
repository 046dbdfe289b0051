"""Questions at a terminal."""

import json
import os
import pty
import subprocess
import sys

import pytest

from harness import CANDOR, MEAN_MEDIAN, MEDIAN, UPPER_MEDIAN, define


def at_terminal(path, candidates, typed, *arguments):
    (given := path.with_name("given.json")).write_text(json.dumps(candidates))
    command = [*CANDOR, "suggest", path, "--model", "none", "--interpreter", sys.executable]
    ours, theirs = pty.openpty()
    with open(ours, "wb", buffering=0) as keyboard, open(theirs, "wb") as screen:
        keyboard.write(typed.encode())
        command += ["--candidates", given, "--write", *arguments]
        status = subprocess.run(command, stdin=screen, stdout=screen, timeout=100).returncode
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


@pytest.mark.parametrize("typed", ["\n", "s\n\n", "what?\n\n", "123456\n"])
def test_without_a_suggestion_the_file_stays_as_it_was(file, typed):
    status, screen = at_terminal(file, [UPPER_MEDIAN, MEAN_MEDIAN], typed)
    assert (status, file.read_text(), "Answer, or Enter" in screen) == (1, MEDIAN, True)


@pytest.mark.parametrize("flag", ["--json", "--no-input"])
def test_a_program_is_never_asked(file, flag):
    status, screen = at_terminal(file, [UPPER_MEDIAN, MEAN_MEDIAN], "a\n", flag)
    assert (status, "Answer, or Enter" in screen) == (1, False)


def test_a_lone_candidate_is_backed_by_confirming_a_ready_made_call(file):
    file.write_text("def double(n: int) -> int: ...\n")
    assert at_terminal(file, define("double(n)", "return 2 * n"), "a\n")[0] == 0
    assert ">>> double(" in file.read_text()
