"""Everyday jobs in one window with preview tabs, while the user does other things."""

import itertools
import re
import statistics
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from workbench import CODE_SERVER, open_workbench

from harness import DOUBLE, MEAN_MEDIAN, MEDIAN, UPPER_MEDIAN, define, eventually, passes
from mock_endpoint import SILENT, MockEndpoint, error

pytestmark = pytest.mark.skipif(not CODE_SERVER, reason="set CANDOR_TEST_CODE_SERVER")

BODY = "    twice = 2 * n\n    return math.floor(twice)\n"
WRITTEN = "import math\n\n\n" + DOUBLE + BODY
OTHER = "def other():\n    \n    return 1\n\n\n"
MARKUP = "<img src=x>[a](command:candor.restart)|%41"
REPLIES = {
    "double": ["def double(n):\n" + BODY],
    "median": [UPPER_MEDIAN, MEAN_MEDIAN],
    "size": define("size(n)", *["return n * n"] * 4, *["return n + n"] * 8),
    "block": define("block(n)", "if n:\n    return 2 * n\nreturn 0"),
    "guess": define("guess()", "return 8"),
    "label": define("label(n)", f"if n is None:\n    return ''\nreturn f'{MARKUP}{{n}}'"),
    "silent": [SILENT],
}
CYCLES = {name: itertools.cycle(replies) for name, replies in REPLIES.items()}
GATE = threading.Event()


def reply(message):
    name = re.search(r"`(\w+)`", message)
    return (
        next(CYCLES[name[1]]) if name and message.startswith(("Write the body", "Imp")) else "No."
    )


def respond(request):
    assert GATE.wait(60)
    return error(401, "No.") if "locked" in request.message else None


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    home = tmp_path_factory.mktemp("code")
    with MockEndpoint(reply, respond=respond) as endpoint:
        settings = {"candor.endpoint": endpoint.url, "editor.autoClosingQuotes": "never"}
        with open_workbench(home, settings, environment={"XDG_STATE_HOME": str(home)}) as code:
            yield code


@pytest.fixture
def code(window):
    GATE.set()
    yield window
    window.page.screenshot(path=window.folder.parent / "test.png")
    window.command("File: Save All")
    window.command("View: Close All Editors")
    window.command("Notifications: Clear All")


@contextmanager
def while_generating(code):
    GATE.clear()
    code.lens("Generate").click()
    expect(code.lens("writing")).to_be_visible()
    yield
    GATE.set()


def go_to(code, line):
    code.keys("Control+Home", *["ArrowDown"] * (line - 1), "End")


def test_typing_a_docstring_above_loses_nothing_and_the_cursor_stays(code):
    code.open("above.py", OTHER + DOUBLE)
    with while_generating(code):
        go_to(code, 2)
        code.page.keyboard.type('"""One."""', delay=200)
    expect(code.lens("Candor: suggested")).to_be_visible()
    expect(code.cursor).to_have_text("Ln 2, Col 15")
    code.lens("Accept").dblclick()
    done = OTHER.replace("    \n", '    """One."""\n') + DOUBLE + BODY
    code.saved("above.py", ("import math\n\n\n" + done).__eq__)


def test_a_result_leaves_the_cursor_on_blank_lines_and_the_lens_keeps_ghost_text(code):
    code.open("below.py", DOUBLE + "\n\n\n")
    with while_generating(code):
        code.keys("Control+End")
    expect(code.lens("Candor: suggested")).to_be_visible()
    code.page.wait_for_timeout(500)
    expect(code.cursor).to_have_text("Ln 10, Col 1")
    for _ in range(2):
        code.lens("Candor: suggested").click()
        expect(code.panel.get_by_role("heading", name="likely right")).to_be_visible()
        expect(code.ghost).to_be_visible()
    code.keys("Tab")
    code.saved("below.py", (WRITTEN + "\n\n\n").__eq__)


def test_a_replaced_preview_tab_keeps_its_result_and_the_status_its_file(code):
    code.open("preview.py", DOUBLE)
    with while_generating(code):
        code.open("elsewhere.py", "x = 1\n")
        expect(code.page.locator(".tab", has_text="preview.py")).to_have_count(0)
    expect(code.notice("Open preview.py for the result")).to_be_visible()
    expect(code.status).to_have_text("Candor: ready")
    code.open("preview.py")
    expect(code.status).to_contain_text("double is ready to accept")
    code.open("elsewhere.py")
    expect(code.status).to_have_text("Candor: ready")
    code.open("preview.py")
    code.lens("Accept").click()
    code.saved("preview.py", WRITTEN.__eq__)


def test_the_placeholder_goes_word_by_word_and_while_typing_on(code):
    stub = DOUBLE + "    raise NotImplementedError\n"
    code.open("words.py", stub)
    code.lens("Generate").click()
    expect(code.ghost).to_be_visible()
    for _ in range(3):
        code.keys("Control+ArrowRight")
        code.page.wait_for_timeout(400)
    expect(code.page.locator(".view-line", has_text="NotImplemented")).to_have_count(0)
    expect(code.ghost).to_be_visible()
    code.keys("Tab")
    code.saved("words.py", WRITTEN.__eq__)

    code.open("typing_on.py", stub)
    code.lens("Generate").click()
    expect(code.ghost).to_be_visible()
    code.keys("Tab")
    code.page.keyboard.type("  # mine, all mine", delay=10)
    code.saved("typing_on.py", (WRITTEN.rstrip() + "  # mine, all mine\n").__eq__)


@pytest.mark.parametrize("filler", ["", "pass"])
def test_an_empty_block_is_filled(code, filler):
    text = DOUBLE.replace("double", "block") + "    if n:\n        {}\n    return 0\n"
    code.open(name := f"block_{filler}.py", text.format(filler))
    go_to(code, 8)
    code.keys("Control+Alt+g")
    expect(code.ghost).to_be_visible()
    code.keys("Tab")
    code.saved(name, text.format("return 2 * n").__eq__)


def test_an_answer_typed_while_the_server_dies_is_kept_and_passes_doctest(code):
    code.open("late.py", MEDIAN)
    code.lens("Generate").click()
    expect(code.hover).to_contain_text("What should median(")
    code.quick_fix("something else")
    prompt = code.page.locator(".quick-input-message")
    expect(prompt).to_contain_text("What should median(")
    call = re.search(r"median\(.*\)(?= give)", prompt.inner_text())[0]
    (crashed,) = code.servers()
    crashed.kill()
    expect(code.notice("has been restarted")).to_be_visible()
    code.answer("What should", str(eval(call, {"median": statistics.median})))
    code.lens("Accept").click()
    code.saved("late.py", lambda text: text.count(">>>") == 2 and "statistics.median" in text)
    assert passes(code.folder / "late.py")


def test_a_wrong_row_is_corrected_from_the_hover(code):
    code.open("my rows.py", DOUBLE.replace("double", "size"))
    code.lens("Generate").click()
    expect(code.ghost).to_be_visible()
    code.point_at("size")
    row = code.hover.locator("tr", has_text="Wrong?").filter(has_not_text="size(0)").first
    call = row.locator("code").first.inner_text()
    row.get_by_text("Wrong?").click()
    code.answer(call, str(eval(call, {"size": lambda n: 2 * n})))
    expect(code.lens("examples 2/2")).to_be_visible()
    expect(code.ghost).to_be_visible()
    code.keys("Tab")
    code.saved("my rows.py", lambda text: text.endswith("return n + n\n"))
    assert passes(code.folder / "my rows.py")


def test_the_panel_shows_text_as_text_in_the_theme_and_works_by_keyboard(code):
    stub = f'def label(n: int) -> str:\n    """\n    >>> label(1)\n    \'{MARKUP}1\'\n    """\n'
    code.open("panel.py", stub)
    code.lens("Generate").click()
    expect(code.ghost).to_be_visible()
    code.point_at("label")
    expect(code.hover.locator("td", has_text=MARKUP).first).to_be_visible()
    assert set(code.hover.locator(".rendered-markdown a").all_inner_texts()) == {
        "All evidence",
        "Wrong?",
    }
    code.command("Candor: Show Evidence")
    for heading in ("Behaviour", "Candidates by inputs", "Coverage", "Attempts"):
        expect(code.panel.get_by_role("region", name=heading)).to_contain_text(MARKUP)
    expect(code.panel.locator("img")).to_have_count(0)
    accept = code.panel.get_by_role("link", name="Accept")
    expect(accept).to_have_css("background-color", "rgb(0, 120, 212)")
    code.keys("Tab")
    expect(accept).to_be_focused()
    code.keys("Enter")
    code.saved("panel.py", lambda text: "return f'<img" in text)
    expect(accept).to_have_count(0)


def test_evidence_is_stale_when_a_helpers_helper_is_indented(code):
    helpers = "def one():\n    for n in (0, 1):\n        x = n\n    return x\n"
    (code.folder / "helpers.py").write_text(helpers + "def unit():\n    return one()\n")
    code.open("rests.py", "from helpers import unit\n" + DOUBLE.replace("(2)", "(2 * unit())"))
    code.lens("Generate").click()
    code.lens("Accept").click()
    expect(code.lens("Candor: checked")).to_be_visible()
    path = code.folder / "helpers.py"
    path.write_text(path.read_text().replace("    return x", "        return x"))
    expect(code.lens("evidence is stale")).to_be_visible()


def test_an_improvement_made_while_typing_is_applied_from_its_diff(code):
    text = OTHER + "def guess():\n    return 2\n\n\ndef score():\n    return -abs(guess() - 9)\n"
    code.open("improve.py", text)
    go_to(code, 6)
    GATE.clear()
    code.quick_fix("Improve guess against score")
    expect(code.lens("Cancel")).to_be_visible()
    go_to(code, 2)
    code.page.keyboard.type('"""One."""', delay=200)
    GATE.set()
    expect(code.page.locator(".monaco-diff-editor")).to_contain_text("One.")
    expect(code.notice("guess: -7").get_by_role("button", name="Apply")).to_be_visible()
    code.page.locator(".tab", has_text="evaluations").click()
    code.page.locator(".editor-actions").get_by_role("button", name="Apply").click()
    done = text.replace("    \n", '    """One."""\n').replace("return 2", "return 8")
    code.saved("improve.py", done.__eq__)


def test_exporting_saves_the_file_first_and_passes_pytest(code):
    code.open("my-utils.py", DOUBLE + "    return 2\n")
    go_to(code, 7)
    code.page.keyboard.type(" * n")
    go_to(code, 1)
    code.quick_fix("pytest file")
    code.notice("Save my-utils.py?").get_by_role("button", name="Save").click()
    expect(code.notice("Wrote")).to_be_visible()
    assert passes(code.folder / "test_my_utils_double.py", "pytest")
    (code.folder / "test_my_utils_double.py").unlink()


def test_a_hanging_endpoint_and_a_refused_key_say_what_to_do(code):
    code.open("silent.py", DOUBLE.replace("double", "silent"))
    code.lens("Generate").click()
    notice = code.notice(re.compile(r"waiting for 127.0.0.1:\d+ · \d+ s"))
    notice.get_by_role("button", name="Cancel").click()
    expect(code.lens("Generate")).to_be_visible()
    eventually(lambda: not notice.count())

    code.open("locked.py", DOUBLE.replace("double", "locked"))
    code.lens("Generate").click()
    code.notice("HTTP 401").get_by_role("button", name="Set API Key").click()
    expect(code.page.locator(".quick-input-message")).to_contain_text("API key")
