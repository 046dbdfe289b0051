"""Whatever goes wrong or takes long, the user is told what it is and what to do."""

import pytest

from editor import Editor
from harness import DOUBLE, define, eventually
from mock_endpoint import SILENT, MockEndpoint, error

URI = "untitled:Untitled-1"


def test_a_silent_endpoint_is_named_with_the_time_and_can_be_cancelled(start):
    editor, endpoint = start(SILENT, extensions=True)
    editor.complete(editor.open(DOUBLE))
    eventually(lambda: editor.all_heard("candor/status"))
    stalled = eventually(lambda: editor.all_heard("candor/status")[-1]["stalled"])
    assert f"waiting for {endpoint.url.split('/')[2]} · " in stalled["text"]
    assert stalled["text"].endswith(" s")
    editor.execute(stalled["cancel"])
    assert endpoint.wait_until_idle()


@pytest.mark.parametrize("is_rich", [False, True])
def test_a_refused_key_leads_to_where_it_is_set(is_rich):
    with (
        MockEndpoint(respond=lambda _: error(401, "No.")) as endpoint,
        Editor(endpoint=endpoint.url, extensions=is_rich) as editor,
    ):
        editor.answers["window/showMessageRequest"] = {"title": "Set API Key"}
        editor.choose(editor.open(DOUBLE), "Generate")
        if is_rich:
            eventually(lambda: editor.all_heard("candor/setApiKey"))
        assert any("CANDOR_API_KEY" in told for told in editor.messages()) != is_rich


def test_the_status_has_plain_words_for_each_document(start):
    editor, _ = start(*define("double(n)", "return 2 * n"), extensions=True, rounds=1)
    editor.choose(editor.open(DOUBLE), "Generate")
    editor.choose(editor.open(DOUBLE.replace("4", "5"), "untitled:b"), "Generate")
    assert editor.status(URI)["text"].startswith("double is ready to accept")
    assert editor.status("untitled:b")["text"] == "no suggestion for double"
    assert editor.status("untitled:c")["text"] == "ready"
