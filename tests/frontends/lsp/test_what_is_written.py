"""Whatever the user does meanwhile, what Candor writes is right."""

import pytest

from editor import AUTOMATIC
from harness import DOUBLE, MEAN_MEDIAN, MEDIAN, UPPER_MEDIAN, define, eventually, passes

URI = "untitled:Untitled-1"
(FLOOR,) = define("double(n)", "twice = 2 * n\nreturn math.floor(twice)")
WRITTEN = "import math\n\n\n" + DOUBLE + "    twice = 2 * n\n    return math.floor(twice)\n"
RAISES = DOUBLE + "    raise NotImplementedError‸\n"


@pytest.fixture
def shown(start):
    editor, _ = start(FLOOR, extensions=True)
    at = editor.open(RAISES)
    editor.choose(at, "Generate")
    (item,) = editor.complete(at, AUTOMATIC)
    return editor, at, item


def test_the_placeholder_goes_with_the_first_word_and_the_rest_can_follow(shown):
    editor, at, item = shown
    editor.insert(at, item | {"insertText": "\n    import"})
    eventually(lambda: editor.texts[URI] == DOUBLE + "    import\n")
    at = editor.at(URI, len(editor.texts[URI]) - 1)
    editor.insert(at, *editor.complete(at, AUTOMATIC))
    eventually(lambda: editor.texts[URI] == WRITTEN)


def test_what_is_typed_right_after_accepting_stays(shown):
    editor, at, item = shown
    editor.insert(at, item | {"insertText": item["insertText"] + "  # mine"})
    editor.execute(item["command"])
    assert editor.texts[URI] == WRITTEN.rstrip() + "  # mine\n"


def test_the_users_own_code_below_a_placeholder_is_left_alone(shown):
    editor, at, item = shown
    editor.insert(at, item | {"insertText": "\n    print(n)"})
    editor.execute(item["command"])
    assert editor.texts[URI] == RAISES.replace("‸", "\n    print(n)")


def test_accepting_twice_is_accepting_once(shown):
    editor, at, _ = shown
    accepts = [editor.lenses(URI)[1], editor.action(at, "Apply")["command"]] * 2
    for request in list(map(editor.begin_command, accepts)):
        request.result(60)
    assert (editor.texts[URI], editor.messages()) == (WRITTEN, [])


@pytest.mark.parametrize("is_rich", [False, True])
@pytest.mark.parametrize(
    ("draft", "line"),
    [
        ("    if n:\n        ‸\n    return 0\n", "return 2 * n"),
        ("    if n:\n        pass‸\n    return 0\n", "return 2 * n"),
        ("    if n < 0:\n        ‸\n    else:\n        return n + n\n", "return 2 * n"),
        ("    for _ in 'a':\n        ‸\n", "return 2 * n"),
    ],
)
def test_an_empty_block_is_filled(start, draft, line, is_rich):
    body = draft.replace("pass", "").replace("‸", line)
    editor, _ = start("def double(n):\n" + body, extensions=is_rich)
    at = editor.open(DOUBLE + draft)
    editor.accept(at, *eventually(lambda: editor.complete(at), seconds=10))
    assert editor.texts[URI] == DOUBLE + body


def saved(editor, tmp_path):
    (path := tmp_path / "m.py").write_text(editor.texts[URI])
    return path


@pytest.mark.parametrize("is_accepted", [False, True])
def test_a_wrong_row_takes_the_right_value_and_is_decided_again(start, tmp_path, is_accepted):
    (wrong,) = define("double(n)", "return n * n")
    editor, _ = start(*[wrong] * 4, *[FLOOR] * 40, extensions=True)
    editor.open(DOUBLE)
    editor.choose(at := editor.at(URI, "double("), "Generate")
    if is_accepted:
        editor.choose(at, "Apply")
    rows = (a["command"] for a in editor.actions(at) if a["title"].startswith("This row"))
    row = next(row for row in rows if row["arguments"][0]["call"] != "double(0)")
    editor.execute(row, text=str(eval(row["arguments"][0]["call"], {"double": lambda n: 2 * n})))
    editor.choose(at, "Apply")
    assert (editor.texts[URI].count(">>>"), "floor" in editor.texts[URI]) == (2, True)
    assert passes(saved(editor, tmp_path))


def test_a_typed_answer_stays_when_no_candidate_gives_it(start):
    editor, _ = start(UPPER_MEDIAN, MEAN_MEDIAN, extensions=True)
    editor.choose(at := editor.open(MEDIAN), "Generate")
    editor.choose(at, "something else", text="'odd'")
    assert (editor.status(URI)["state"], "\n    'odd'\n" in editor.texts[URI]) == ("abstain", True)


def test_a_timeout_is_never_written_as_an_example(start, tmp_path):
    editor, _ = start(*define("double(n)", "return 2 * n"))
    editor.open(DOUBLE + "    while n == 0:\n        pass\n    return n + n\n")
    editor.choose(at := editor.at(URI, "double("), "Check double")
    assert not any("add the example" in action["title"] for action in editor.actions(at))
    editor.execute(editor.action(at, "Fix with")["command"], option=1)
    assert (editor.texts[URI].count(">>>"), "No example" in editor.messages()[-1]) == (1, True)
    editor.choose(at, "not a valid input")
    assert "pre: " in editor.texts[URI]
    assert passes(saved(editor, tmp_path))


EXPORTED = '''\
class Empty(ValueError):
    pass


def upto(n: int) -> list[int]:
    """
    >>> upto(20)  # doctest: +ELLIPSIS
    [0, 1, ..., 19]
    >>> upto(2)  # doctest: +NORMALIZE_WHITESPACE
    [0,    1]
    >>> upto(0)  # doctest: +IGNORE_EXCEPTION_DETAIL
    Traceback (most recent call last):
    Empty
    """
    if not n:
        raise Empty
    return list(range(n))
'''


@pytest.mark.parametrize("name", ["my-utils", "class", "wave", "v1.2", "pkg/my-utils"])
def test_exported_tests_import_a_file_of_any_name_and_keep_every_example(start, tmp_path, name):
    (path := tmp_path / f"{name}.py").parent.mkdir(exist_ok=True)
    if "/" in name:
        path.with_name("__init__.py").touch()
    path.write_text(EXPORTED)
    editor, _ = start()
    editor.choose(editor.open(EXPORTED, path.as_uri()), "pytest file")
    (written,) = tmp_path.rglob("test_*.py")
    assert written.read_text().count("upto(") == 3
    assert passes(written, "pytest")


def test_nothing_is_exported_from_an_unsaved_buffer(start, tmp_path):
    (path := tmp_path / "m.py").write_text("")
    editor, _ = start()
    editor.choose(editor.open(EXPORTED, path.as_uri()), "pytest file")
    assert (list(tmp_path.glob("test_*")), "Save m.py" in editor.messages()[0]) == ([], True)
