"""What the editor offers for a function that has a body, and what follows a suggestion."""

import pytest

from harness import DOUBLE, MEAN_MEDIAN, MEDIAN, UPPER_MEDIAN, define, eventually, passes

URI = "untitled:Untitled-1"
(RIGHT,) = define("double(n)", "return 2 * n")
CLAMP = 'def clamp(x: int) -> int:\n    """post: 0 <= result <= 9"""\n'


def titles(editor, uri=URI):
    return [lens["title"] for lens in editor.lenses(uri)]


def codes(editor):
    return [found["code"] for found in editor.diagnostics.get(URI, ())]


def test_a_stub_that_another_assistant_fills_is_offered_a_check_and_then_a_fix(start):
    editor, endpoint = start(RIGHT)
    editor.open("def old():\n    'As it was.'\n    return 1\n" + DOUBLE + "    pass\n")
    editor.retype(URI, "pass", "return n * n  # canary")
    (lens,) = editor.lenses(URI)
    editor.execute(lens)
    assert (codes(editor), titles(editor)) == (["suspect"], ["Candor: suspect"])
    at = editor.at(URI, "double(")
    editor.choose(at, "Fix with Candor")
    assert "n * n" in editor.texts[URI]
    assert editor.complete(editor.at(URI, "  # canary")) == []
    editor.choose(at, "Apply")
    assert (editor.texts[URI].count(">>>"), editor.texts[URI].endswith("return 2 * n\n")) == (
        2,
        True,
    )
    eventually(lambda: not codes(editor))
    assert "canary" not in "".join(endpoint.messages)


def test_a_finding_goes_with_the_next_edit(start):
    editor, _ = start(RIGHT)
    editor.open(DOUBLE + "    return n\n")
    editor.choose(at := editor.at(URI, "double("), "Check double")
    assert (codes(editor), "should give 4" in editor.hover(at)) == (["refuted"], True)
    editor.retype(URI, "return n", "return n + n")
    eventually(lambda: not codes(editor))


def test_an_ignore_comment_withdraws_a_finding_and_keeps_it_away(start):
    editor, _ = start(RIGHT)
    editor.open("\n" + DOUBLE + "    return n\n")
    editor.choose(editor.at(URI, "double("), "Check double")
    assert codes(editor) == ["refuted"]
    editor.retype(URI, "\ndef", "# candor: ignore\ndef")
    eventually(lambda: not codes(editor))
    editor.choose(editor.at(URI, "double("), "Check double")
    eventually(lambda: "candor: ignore" in str(editor.messages()))
    assert not codes(editor)


def test_a_proof_arrives_after_the_suggestion(start):
    editor, _ = start(*define("clamp(x)", "return max(0, min(x, 9))"), proofSeconds=4)
    at = editor.open(CLAMP)
    assert editor.complete(at)
    eventually(lambda: "proved on every path" in editor.hover(at))


@pytest.mark.parametrize("accepts", [False, True])
def test_a_late_counterexample_withdraws_the_backing(start, accepts):
    editor, _ = start(
        *define("clamp(x)", "return 10 if x in [54300 + 21] else max(0, min(x, 9))"), proofSeconds=4
    )
    (item,) = editor.complete(at := editor.open(CLAMP))
    if accepts:
        editor.accept(at, item)
    eventually(lambda: titles(editor) == ["Candor: not backed" if accepts else "Candor: abstained"])
    assert "clamp(54321)" in editor.all_heard("window/showMessage")[-1]["message"]


def test_a_postcondition_can_be_rejected_and_another_adopted_after_accepting(start):
    editor, _ = start(*define("ordered(xs)", "return sorted(xs)"))
    editor.open('def ordered(xs: list[int]):\n    """ordered([2, 1]) -> [1, 2]"""\n')
    editor.choose(at := editor.at(URI, "ordered("), "Generate")
    editor.choose(at, "Reject the postcondition sorted(result)")
    assert "sorted(result) == sorted(xs)" not in editor.hover(at)
    editor.choose(at, "Apply")
    editor.choose(at, "Adopt as a contract: list(result)")
    assert "post: list(result) == sorted(result)" in editor.texts[URI]
    assert titles(editor)[0].startswith("Candor: checked")


def test_an_answer_may_be_to_raise_and_the_attempts_can_be_read(start):
    editor, _ = start(UPPER_MEDIAN, MEAN_MEDIAN)
    editor.open(MEDIAN)
    editor.choose(at := editor.at(URI, "median("), "Generate")
    editor.choose(at, "should raise ValueError")
    assert "Traceback (most recent call last):\n    ValueError" in editor.texts[URI]
    editor.choose(at, "Show the attempts")
    told = editor.all_heard("window/showMessage")[-1]["message"]
    assert all(
        words in told for words in ("round 1, code: pass", "code: retry", "should raise", "stopped")
    )


def test_examples_and_contracts_become_a_pytest_file_that_passes(start, tmp_path):
    text = '''\
def take(xs: list[int], k: int = 1):
    """
    pre: xs
    post: ([*xs, result], k) == (old.xs, old.k)

    >>> stack = [1, 2]
    >>> take(stack)
    2
    >>> stack
    [1]
    >>> print(take([7]), "left")
    7 left

    take([0.1 + 0.2]) -> 0.3
    take([]) raises IndexError
    """
    return xs.pop()
'''
    (path := tmp_path / "stacks.py").write_text(text)
    editor, _ = start(RIGHT)
    editor.choose(editor.open(text, path.as_uri()), "pytest file")
    assert passes(written := tmp_path / "test_stacks_take.py", "pytest"), written.read_text()
    assert "Left out" not in editor.messages()[-1]
    # The examples and the shortest inputs all pass this one.
    path.write_text(text.replace("xs.pop()", "xs.pop() if len(xs) < 4 else xs.pop() + 1"))
    assert not passes(written, "pytest")


def test_improving_ends_in_a_diff_that_can_be_accepted(start, tmp_path):
    text = "def guess():\n    return 1\n\ndef score():\n    return -abs(guess() - 9)\n"
    editor, _ = start(*define("guess()", "return 5", "return 8"), extensions=True)
    editor.open(text, uri := (tmp_path / "m.py").as_uri())
    editor.choose(editor.at(uri, "guess("), "Improve guess against score")
    assert "return 8" in editor.all_heard("candor/showDiff")[0]["after"]
    assert any(
        "evaluations, best -1" in status["detail"] for status in editor.all_heard("candor/status")
    )
    summary, accept = editor.lenses(uri)
    assert "-8 → -1" in summary["title"]
    editor.execute(accept)
    assert editor.texts[uri] == text.replace("return 1", "return 8")
