import threading
import time

import pytest

from editor import AUTOMATIC
from harness import DOUBLE, define, eventually

URI = "untitled:Untitled-1"
(FLOOR,) = define("double(n)", "twice = 2 * n\nreturn math.floor(twice)")
BODY = "    twice = 2 * n\n    return math.floor(twice)\n"
WRITTEN = "import math\n\n\n" + DOUBLE + BODY
STUBS = ["    ‸\n", "‸\n", "    pass‸\n", "    ‸...\n", "    raise NotImplementedError‸\n"]


def test_accepting_gives_the_same_file_from_every_stub_and_every_style(start):
    styles = [
        str,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("    ", "\t"),
        lambda text: "\ufeff" + text.replace("    ", "  "),
    ]
    for is_rich in (False, True):
        editor, endpoint = start(FLOOR, extensions=is_rich, samples=2)
        for number, (stub, style) in enumerate((s, y) for s in STUBS for y in styles):
            uri = f"file:///c%3A/a%20b/x{number}.py"
            at = editor.open(style(DOUBLE + stub), uri)
            (item,) = eventually(lambda at=at, editor=editor: editor.complete(at))
            if is_rich:
                replaced = (editor.offset(uri, item["range"][end]) for end in ("start", "end"))
                assert not editor.texts[uri][slice(*replaced)].strip()
            editor.accept(at, item)
            assert editor.texts[uri] == style(WRITTEN)
        assert len({message for message in endpoint.messages if "body" in message}) == 1


def test_a_stub_on_one_line_gets_ghost_text_that_only_inserts(start):
    editor, _ = start(FLOOR, extensions=True, samples=4)
    head, method = "def double(n: int) -> int:", "class A:\n\t@staticmethod\n\t"
    deeper = BODY.replace("    ", "\t\t")
    cases = {
        f"{head} ‸...\n": f"{head}\n{BODY}",
        f"{head}‸pass\nx = 1\n": f"{head}\n{BODY}x = 1\n",
        f"{method}{head} ‸...\n": f"{method}{head}\n{deeper}",
    }
    for number, (stub, written) in enumerate(cases.items()):
        at = editor.open(stub, uri := f"untitled:{number}")
        (item,) = eventually(lambda at=at: editor.complete(at))
        assert item["range"] == {"start": at["position"], "end": at["position"]}
        assert editor.all_heard("candor/focus")[-1]["position"] == at["position"]
        editor.insert(at, item)
        compile(editor.texts[uri], uri, "exec")
        editor.execute(item["command"])
        assert editor.texts[uri] == "import math\n\n\n" + written


def test_ghost_text_is_right_even_if_its_command_never_runs(start):
    editor, _ = start(FLOOR)
    at = editor.open(DOUBLE + "    pass‸\n")
    (item,) = editor.complete(at)
    names = {}
    exec(DOUBLE + item["insertText"], names)
    assert names["double"](4) == 8


def test_a_suggestion_survives_typing_through_it_and_is_tidied_at_the_end(start):
    editor, endpoint = start(FLOOR)
    at = editor.open(DOUBLE + "    ‸\n")
    (item,) = editor.complete(at)
    asked = len(endpoint.requests)
    editor.insert(at, item | {"insertText": item["insertText"][:22]})
    at = editor.at(URI, len(DOUBLE) + 22)
    (rest,) = editor.complete(at, AUTOMATIC)
    editor.insert(at, rest)
    eventually(lambda: editor.texts[URI] == WRITTEN)
    assert len(endpoint.requests) == asked


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_a_partly_written_function_is_completed_in_any_position_encoding(start, encoding):
    text = "s = '\x0c\u2028😀'\n" + DOUBLE + "    return len('😀μ') * int(‸)\n"
    editor, _ = start(*define("double(n)", "return len('😀μ') * int(n)"), encoding=encoding)
    editor.open(text.replace("😀'", "😀?'"))
    editor.retype(URI, "?", "")
    at = editor.at(URI, text.index("‸"))
    editor.accept(at, *editor.complete(at))
    assert editor.texts[URI] == text.replace("‸", "n")
    assert editor.capabilities["positionEncoding"] == encoding


def test_an_edit_elsewhere_keeps_the_work_though_the_editor_cancels(start):
    gate = threading.Event()
    editor, endpoint = start(FLOOR, gate=gate, rounds=1)
    request = editor.begin_completion(editor.open(DOUBLE + "    ‸\n"))
    eventually(lambda: endpoint.requests)
    editor.notify("$/cancelRequest", {"id": request.id})
    editor.replace(URI, 0, 0, "import math\n\n\n")
    time.sleep(0.6)
    gate.set()
    at = editor.at(URI, len(editor.texts[URI]) - 1)
    editor.accept(at, *eventually(lambda: editor.complete(at, AUTOMATIC)))
    assert editor.texts[URI] == WRITTEN


def test_editing_a_helper_reruns_the_samples_without_drawing_again(start):
    gate = threading.Event()
    replies = define("double(n)", "return K * n", "return (K - 1) * n")
    editor, endpoint = start(*replies, gate=gate, rounds=1, samples=4)
    at = editor.open("K = 2\n" + DOUBLE + "    ‸\n")
    request = editor.begin_completion(at)
    eventually(lambda: endpoint.requests)
    editor.retype(URI, "K = 2", "K = 3")
    editor.hover(at)
    gate.set()
    request.result(60)
    assert editor.complete(at, AUTOMATIC)[0]["insertText"] == "    return (K - 1) * n"
    editor.retype(URI, "K = 3", "K = 2")
    assert editor.complete(at)[0]["insertText"] == "    return K * n"
    assert sum("Write the body" in message for message in endpoint.messages) == 1


def test_a_result_for_an_older_docstring_is_never_offered(start):
    editor, _ = start(FLOOR)
    at = editor.open(DOUBLE + "    ‸\n")
    assert editor.complete(at)
    editor.retype(URI, "Twice", "Thrice")
    assert (editor.complete(at, AUTOMATIC), editor.hover(at)) == ([], "")


@pytest.mark.parametrize("automatic", [False, True])
def test_typing_costs_no_model_call_and_a_pause_one_only_if_switched_on(start, automatic):
    editor, endpoint = start(FLOOR, automatic=automatic, samples=1)
    at = editor.open(DOUBLE + "    ‸\n")
    for number in range(20):
        editor.retype(URI, "Twice", f"Twice {number}")
        assert editor.complete(at, AUTOMATIC) == []
        time.sleep(0.05)
    if automatic:
        eventually(lambda: editor.lenses(URI)[0]["title"].startswith("Candor: suggested"))
    else:
        time.sleep(1.5)
    assert sum("Write the body" in message for message in endpoint.messages) == automatic


def test_a_notebook_cell_sees_the_cells_before_it(start):
    editor, _ = start(*define("double(n)", "return FACTOR * n"))
    cells = {"cell:a": "%matplotlib inline\nFACTOR = 2", "cell:b": DOUBLE, "cell:c": "FACTOR = 3"}
    editor.texts |= cells
    notebook = {"uri": "file:///n.ipynb", "notebookType": "jupyter-notebook", "version": 1}
    notebook["cells"] = [{"kind": 2, "document": uri} for uri in cells]
    items = [{"uri": u, "languageId": "python", "version": 1, "text": t} for u, t in cells.items()]
    editor.notify(
        "notebookDocument/didOpen", {"notebookDocument": notebook, "cellTextDocuments": items}
    )
    (item,) = editor.complete(editor.at("cell:b", len(DOUBLE)))
    assert item["insertText"] == "    return FACTOR * n"


def test_a_finished_function_is_left_alone(start):
    editor, endpoint = start(FLOOR)
    assert (editor.complete(editor.open(WRITTEN)), endpoint.requests) == ([], [])


def test_other_documents_get_silence(start):
    editor, endpoint = start(FLOOR)
    at = editor.open(DOUBLE, language="markdown")
    unopened = at | {"textDocument": {"uri": "file:///never/opened.py"}}
    assert (editor.complete(at), editor.complete(unopened), endpoint.requests) == ([], [], [])
    assert (editor.hover(unopened), editor.actions(unopened)) == ("", [])
