import doctest

import pytest

from harness import DOUBLE, MEAN_MEDIAN, MEDIAN, UPPER_MEDIAN, define, eventually

URI = "untitled:Untitled-1"
RIGHT, WRONG = define("double(n)", "return 2 * n", "return n")


def titles(editor):
    return [lens["title"] for lens in editor.lenses(URI)]


def has_drawn(endpoint):
    return any(message.startswith("Write the body") for message in endpoint.messages)


def diagnostic(editor):
    (only,) = eventually(lambda: editor.diagnostics.get(URI))
    return only


def test_evidence_follows_the_function_until_it_or_its_helper_is_edited(start):
    editor, _ = start(*define("double(n)", "return add(n, n)"))
    at = editor.open("def add(a, b):\n    return a + b\ndef other():\n    return 1\n" + DOUBLE)
    assert titles(editor) == ["Generate"]
    editor.choose(at, "Generate")
    hover = editor.hover(editor.at(URI, "double("))
    for words in (
        "Suggested",
        "Lexical",
        "Algorithmic",
        "Functional",
        "low (0.00)",
        "| Call | Result |",
    ):
        assert words in hover
    editor.choose(at, "Apply")
    editor.replace(URI, 0, 0, "# moved\n")
    editor.retype(URI, "return 1", "return 2")
    assert titles(editor)[0].startswith("Candor: checked")
    for old, new in [("a + b", "a - b"), ("add(n, n)", "add(n, 1)")]:
        editor.retype(URI, old, new)
        assert "stale" in editor.hover(editor.at(URI, "double("))
        editor.retype(URI, new, old)
        assert editor.hover(editor.at(URI, "double(")) == hover


def test_an_unsaved_edit_of_another_file_is_run_and_makes_evidence_stale(start, tmp_path):
    (tmp_path / "other.py").write_text("FACTOR = 5\n")
    other, uri = (tmp_path / "other.py").as_uri(), (tmp_path / "m.py").as_uri()
    editor, _ = start(*define("double(n)", "return FACTOR * n"))
    editor.open("FACTOR = 2\n", other)
    at = editor.open("from other import FACTOR\n" + DOUBLE, uri)
    editor.accept(at, *editor.complete(at))
    editor.retype(other, "2", "3")
    assert "stale" in editor.hover(editor.at(uri, "double("))


def test_an_abstention_gives_its_reason_and_the_best_attempt_on_request(start):
    editor, _ = start(WRONG)
    at = editor.open(DOUBLE)
    assert editor.complete(at) == []
    found = diagnostic(editor)
    assert (found["code"], found["range"]["start"]) == (
        "example-failed",
        {"line": 0, "character": 4},
    )
    assert "double(2) should give 4" in found["message"]
    editor.replace(URI, 0, 0, "\n")
    eventually(lambda: diagnostic(editor)["range"]["start"]["line"] == 1)
    editor.choose(editor.at(URI, "double("), "best attempt")
    assert editor.texts[URI] == "\n" + DOUBLE + "    return n\n"
    assert titles(editor) == ["Candor: not backed"]
    eventually(lambda: not editor.diagnostics[URI])


def test_when_filters_remove_everything_it_says_so(start):
    editor, _ = start("I cannot help with that.")
    editor.complete(editor.open(DOUBLE))
    assert "holds no valid code" in diagnostic(editor)["message"]


@pytest.fixture
def asked(start):
    editor, endpoint = start(UPPER_MEDIAN, MEAN_MEDIAN, extensions=True)
    editor.open(MEDIAN)
    at = editor.at(URI, "median(")
    editor.choose(at, "Generate")
    assert diagnostic(editor)["code"] == "question"
    endpoint.requests.clear()
    return editor, endpoint, at


@pytest.mark.parametrize("choice", [0, 1])
def test_an_answer_becomes_a_doctest_and_decides_without_sampling(asked, choice):
    editor, endpoint, at = asked
    editor.execute(editor.actions(at)[choice]["command"])
    assert editor.all_heard("candor/showSuggestion")
    editor.choose(at, "Apply")
    names = {}
    exec(editor.texts[URI], names)
    test = doctest.DocTestParser().get_doctest(names["median"].__doc__, names, "", "", 0)
    assert tuple(doctest.DocTestRunner().run(test)) == (0, 2)
    assert not has_drawn(endpoint)


@pytest.mark.parametrize("words", ["Skip", "not a valid input"])
def test_a_question_set_aside_is_not_asked_again(asked, words):
    editor, _, at = asked
    first = diagnostic(editor)["message"]
    editor.choose(at, words)
    assert diagnostic(editor)["message"] != first


def test_a_typed_answer_that_no_candidate_gives_draws_again(asked):
    editor, endpoint, at = asked
    editor.choose(at, "something else", text='"""\\\\ odd"""')
    assert (diagnostic(editor)["code"], bool(endpoint.requests)) == ("example-failed", True)
    names = {}
    exec(editor.texts[URI], names)
    assert repr("\\ odd") in names["median"].__doc__


def test_refining_adds_the_sentence_as_text_and_draws_again(asked):
    editor, endpoint, at = asked
    editor.choose(at, "Refine", text='Average the two """middle""" values.\\')
    names = {}
    exec(editor.texts[URI], names)
    assert 'list.\nAverage the two """middle""" values.\\\n\n>>>' in names["median"].__doc__
    assert "Average the two" in endpoint.messages[0]


def test_alternatives_come_as_a_diff_and_trying_harder_adds_candidates(asked):
    editor, _, at = asked
    editor.choose(at, "Show alternative")
    (diff,) = editor.all_heard("candor/showDiff")
    assert {"statistics" in diff["before"], "statistics" in diff["after"]} == {True, False}
    editor.choose(at, "Try harder")
    assert "Ran 16 candidates" in editor.hover(at)


def test_a_wrong_or_unusable_example_can_be_ignored(start):
    editor, _ = start(RIGHT)
    at = editor.open(
        DOUBLE.replace("    4\n", "    4\n    >>> double(x)\n    1\n\n    double(3) -> 7\n")
    )
    editor.complete(at)
    found = eventually(lambda: editor.diagnostics.get(URI))
    assert [(d["code"], d["range"]["start"]["line"]) for d in found] == [
        ("example-failed", 0),
        ("unusable-example", 5),
    ]
    editor.choose(at, "Ignore the example double(3)")
    assert "double(3) -> 7  # doctest: +SKIP" in editor.texts[URI]
    assert titles(editor)[0].startswith("Candor: suggested")


def test_an_output_that_doctest_would_fail_can_be_respelled(start):
    editor, _ = start(RIGHT)
    at = editor.open(DOUBLE.replace("    4", "    0x4") + "    ‸")
    editor.complete(at)
    eventually(lambda: [d["code"] for d in editor.diagnostics[URI]] == ["misspelled-example"])
    editor.choose(at, "Respell 0x4 as 4")
    assert editor.texts[URI].startswith(DOUBLE)
    eventually(lambda: editor.diagnostics[URI] == [])


def test_a_dismissal_outlasts_the_server(start):
    editor, _ = start(WRONG)
    at = editor.open(DOUBLE + "    ‸")
    editor.complete(at)
    editor.choose(at, "Dismiss")
    eventually(lambda: editor.diagnostics[URI] == [])
    editor, endpoint = start(RIGHT, automatic=True)
    editor.open(DOUBLE + "    ‸")
    editor.complete(at, trigger=2)
    other = editor.open(DOUBLE.replace("Twice", "Double") + "    ‸", "untitled:other")
    editor.complete(other, trigger=2)
    eventually(lambda: "suggested" in editor.lenses("untitled:other")[0]["title"])
    assert not any("Twice" in message for message in endpoint.messages)


def test_an_untrusted_workspace_gets_no_ghost_text(start):
    editor, _ = start(RIGHT, trusted=False)
    assert editor.complete(editor.open(DOUBLE)) == []
    assert (diagnostic(editor)["code"], "not trusted" in diagnostic(editor)["message"]) == (
        "not-run",
        True,
    )


def test_a_candidates_text_stays_text_in_the_hover(start):
    editor, _ = start(*define("double(n)", "return '![x](http://a.test/x) <b>'"))
    at = editor.open(DOUBLE)
    editor.complete(at)
    assert r"!\[x\](http\://a.test/x) \<b\>" in editor.hover(at)


def test_the_panel_has_every_candidate_and_attempt_and_follows_the_function(asked):
    editor, _, at = asked
    editor.choose(at, "Show the evidence")
    details = editor.all_heard("candor/evidence")[-1]["details"]
    best, other = details["candidates"]
    differing = [cell["differs"] for cell in other["cells"]]
    assert (len(differing), set(differing)) == (len(details["calls"]), {False, True})
    assert not any(cell["differs"] for cell in best["cells"])
    assert sum(one["step"] == "code" for one in details["rounds"][0]["attempts"]) == 8
    editor.execute(editor.actions(at)[0]["command"])
    assert editor.all_heard("candor/evidence")[-1]["title"].startswith("median: suggested")


def test_a_new_test_counts_once_the_editor_reports_it(start, tmp_path):
    (tmp_path / "pyproject.toml").touch()
    (file := tmp_path / "sums.py").write_text(DOUBLE)
    editor, _ = start(*define("double(n)", "return 2 * n"), watches=tmp_path, rounds=1)
    eventually(lambda: editor.all_heard("client/registerCapability"))
    at = editor.open(DOUBLE + "    ‸\n", file.as_uri())
    assert editor.complete(at)
    (test := tmp_path / "test_sums.py").write_text(
        "from sums import double\ndef test_it():\n    assert double(3) == 7\n"
    )
    changes = [{"uri": test.as_uri(), "type": 1}]
    editor.notify("workspace/didChangeWatchedFiles", {"changes": changes})
    editor.retype(file.as_uri(), "Twice", "Just twice")
    assert not editor.complete(at)
    assert "test_it" in eventually(lambda: editor.diagnostics.get(file.as_uri()))[0]["message"]


def test_a_postcondition_is_shown_and_can_become_a_contract(start):
    editor, _ = start(*define("ordered(xs)", "return sorted(xs)"))
    at = editor.open('def ordered(xs: list[int]):\n    """Smallest first."""\n')
    editor.choose(at, "Generate")
    assert "sorted(result) == sorted(xs) ` observed" in editor.hover(editor.at(URI, "ordered("))
    editor.choose(at, "Adopt as a contract: sorted(result)")
    assert "\n    post: sorted(result) == sorted(xs)\n" in editor.texts[URI]
    assert "sorted(xs) ` your contract" in editor.hover(editor.at(URI, "ordered("))
