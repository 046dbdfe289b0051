"""The lenses of a review of changes, and their actions."""

from harness import eventually, passes
from repositories import commit, write

SHOP = """\
def shipping(cents: int) -> int:
    return 0 if cents >= 5000 else 499


def twice(n: int) -> int:
    return n + n
"""
EDITED = SHOP.replace(">=", ">").replace("n + n", "2 * n")
KEEP, RESTORE = "Keep the new behaviour as an example", "Restore the old body"


def review(editor, uri):
    editor.execute({"command": "candor.review", "arguments": [{"uri": uri}]})


def test_a_change_is_shown_and_can_be_restored_or_kept(start, tmp_path):
    commit(tmp_path, {"shop.py": SHOP, "other.py": SHOP})
    write(tmp_path, {"other.py": EDITED})
    editor, endpoint = start()
    uri, other = ((tmp_path / name).as_uri() for name in ("shop.py", "other.py"))
    editor.open(EDITED.replace("\n", "\r\n"), uri)
    editor.choose(editor.at(uri, "shipping"), "Review changes")
    assert "2 changed" in editor.messages()[-1] and "other.py:1" in editor.messages()[-1]
    *changed, same = editor.titles(uri)
    assert changed == ["Candor: `shipping(5000)` was 0, now 499", KEEP, RESTORE]
    assert same.startswith("Candor: same on")

    editor.execute(restore := editor.lenses(uri)[2])
    assert editor.texts[uri] == EDITED.replace("> 5", ">= 5").replace("\n", "\r\n")
    assert editor.titles(uri) == [same]
    editor.execute(restore)
    assert "edited since the review" in editor.messages()[-1]
    editor.retype(uri, "2 * n", "3 * n")
    assert editor.titles(uri) == []

    editor.open(EDITED, other)
    editor.choose(editor.at(other, "twice"), "Dismiss")
    assert editor.titles(other) == changed
    editor.choose(editor.at(other, "shipping"), KEEP)
    assert (editor.titles(other), ">>> shipping(5000)\n    499" in editor.texts[other]) == (
        [],
        True,
    )
    write(tmp_path, {"other.py": editor.texts[other]})
    assert (passes(tmp_path / "other.py"), endpoint.requests) == (True, [])


def test_a_save_is_reviewed_quietly_and_only_if_that_is_switched_on(start, tmp_path):
    commit(tmp_path / "project", {"shop.py": SHOP})
    write(tmp_path, {"project/shop.py": EDITED, "loose.py": EDITED})
    uri, loose = ((tmp_path / name).as_uri() for name in ("project/shop.py", "loose.py"))
    editor, _ = start()

    def save(uri):
        editor.notify("textDocument/didSave", {"textDocument": {"uri": uri}})

    for one in uri, loose:
        editor.open(EDITED, one)
    save(uri)
    review(editor, loose)
    assert (editor.titles(uri), ["repository" in told for told in editor.messages()]) == (
        [],
        [True],
    )
    editor.notify("workspace/didChangeConfiguration", {"settings": {"reviewOnSave": True}})
    save(loose)
    save(uri)
    eventually(lambda: RESTORE in editor.titles(uri))
    assert len(editor.messages()) == 1


def test_an_untrusted_workspace_is_not_reviewed(start, tmp_path):
    commit(tmp_path, {"shop.py": SHOP})
    editor, _ = start(trusted=False)
    editor.open(EDITED, uri := (tmp_path / "shop.py").as_uri())
    review(editor, uri)
    assert (editor.titles(uri), "trust" in editor.messages()[-1]) == ([], True)
