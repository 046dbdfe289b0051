import itertools
import json
import re

import pytest
from playwright.sync_api import expect
from workbench import CODE_SERVER, extension, open_workbench

from harness import DOUBLE, MEAN_MEDIAN, MEDIAN, UPPER_MEDIAN, define
from mock_endpoint import ENDLESS, MockEndpoint

pytestmark = pytest.mark.skipif(not CODE_SERVER, reason="set CANDOR_TEST_CODE_SERVER")

BODY = "    twice = 2 * n\n    return math.floor(twice)\n"
WRITTEN = "import math\n\n\n" + DOUBLE + BODY
REPLIES = {
    "double": itertools.repeat("def double(n):\n" + BODY),
    "median": itertools.cycle([UPPER_MEDIAN, MEAN_MEDIAN]),
    "triple": itertools.repeat(*define("triple(n)", "return n")),
    "twice": itertools.repeat("function twice(n: number) {\n    return 2 * n;\n}"),
    "slow": itertools.repeat(ENDLESS),
    "count_words": itertools.repeat(*define("count_words(text)", "return len(text.split())")),
}
# Another inline provider, which answers only in comments.
RIVAL = """
const vscode = require("vscode");
exports.activate = () => vscode.languages.registerInlineCompletionItemProvider("python", {
  provideInlineCompletionItems: (document, at) =>
    document.lineAt(at).text.startsWith("# r")
      ? [{ insertText: "ival", range: new vscode.Range(at, at) }] : [],
});
"""


def reply(message):
    return next(REPLIES[message.split("`")[1]]) if "Write the body" in message else "1. Do it."


@pytest.fixture(scope="module")
def endpoint():
    with MockEndpoint(reply) as server:
        yield server


class TestInATrustedWindow:
    @pytest.fixture(scope="class")
    @staticmethod
    def code(endpoint, tmp_path_factory):
        home = tmp_path_factory.mktemp("code")
        settings, state = {"candor.endpoint": endpoint.url}, {"XDG_STATE_HOME": str(home)}
        rival = extension(home, "rival", RIVAL, activationEvents=["onLanguage:python"])
        with open_workbench(home, settings, True, [rival], state) as workbench:
            yield workbench

    @pytest.mark.parametrize(
        ("name", "stub", "line_end"),
        [
            ("empty.py", "", "\n"),
            ("passes.py", "    pass\n", "\r\n"),
            ("dots.py", "    ...\n", "\n"),
            ("raises.py", "    raise NotImplementedError\n", "\n"),
        ],
    )
    def test_lens_ghost_text_tab_and_one_undo(self, code, name, stub, line_end):
        before, after = (text.replace("\n", line_end) for text in (DOUBLE + stub, WRITTEN))
        code.open(name, before)
        code.lens("Generate").click()
        expect(code.ghost).to_be_visible()
        expect(code.status).to_contain_text("double is ready to accept")
        expect(code.lens("Candor: suggested")).to_be_visible()
        code.page.keyboard.press("Tab")
        # Saving ends an undo step, so it must wait for the import.
        expect(code.page.locator(".view-line", has_text=re.compile("^import.math"))).to_be_visible()
        code.saved(name, after.__eq__)
        code.point_at("double")
        expect(code.hover).to_contain_text("that pass agree")
        code.page.keyboard.press("Control+z")
        code.saved(name, before.__eq__)

    @pytest.mark.parametrize("body", ["", "\n", '\n  throw new Error("TODO");\n'])
    def test_a_typescript_suggestion_is_accepted(self, code, body):
        head = "/** @example twice(2) // => 4 */\nexport function twice(n: number): number {"
        code.open(name := f"twice{len(body)}.ts", f"{head}{body}}}\n")
        code.lens("Generate").click()
        expect(code.ghost).to_be_visible()
        code.page.keyboard.press("Tab")
        expect(code.lens("Candor: checked")).to_be_visible()
        code.saved(name, f"{head}\n  return 2 * n;\n}}\n".__eq__)

    def test_the_key_binding_and_word_by_word_acceptance(self, code):
        code.open("words.py", DOUBLE + "    ")
        code.page.keyboard.press("Control+End")
        code.page.keyboard.press("Control+Alt+g")
        expect(code.ghost).to_be_visible()
        for _ in range(4):
            code.page.keyboard.press("Control+ArrowRight")
            code.page.wait_for_timeout(300)
        assert "twice" not in (code.folder / "words.py").read_text()
        code.page.keyboard.press("Tab")
        code.saved("words.py", WRITTEN.rstrip().__eq__)

    def test_a_partly_written_function_beside_another_provider(self, code):
        code.open("draft.py", "#\n" + DOUBLE + "    twice = ")
        code.page.keyboard.press("End")
        code.page.keyboard.type(" r", delay=300)
        code.command("Trigger Inline Suggestion")
        expect(code.ghost).to_be_visible()
        code.page.keyboard.press("Tab")
        code.page.keyboard.press("Control+End")
        code.command("Trigger Inline Suggestion")
        expect(code.lens("Candor: suggested")).to_be_visible()
        expect(code.ghost).to_be_visible()
        code.page.keyboard.press("Tab")
        code.saved("draft.py", ("import math\n\n\n# rival\n" + DOUBLE + BODY.rstrip()).__eq__)

    def test_an_abstention_and_its_best_attempt(self, code):
        text = DOUBLE.replace("double", "triple").replace("4", "6")
        code.open("hard.py", text)
        code.lens("Generate").click()
        expect(code.hover).to_contain_text("triple(2) should give 6")
        expect(code.page.locator(".squiggly-warning")).to_be_attached()
        code.quick_fix("Show the best attempt")
        expect(code.ghost).to_be_visible()
        code.page.keyboard.press("Tab")
        code.saved("hard.py", (text + "    return n\n").__eq__)

    def test_a_question_answered_by_quick_fix(self, code):
        code.open("ask.py", MEDIAN)
        code.lens("Generate").click()
        expect(code.hover).to_contain_text("What should median(")
        code.quick_fix("Show alternative")
        expect(code.page.locator(".monaco-diff-editor")).to_contain_text("statistics")
        code.command("View: Close Editors in Other Groups")
        code.quick_fix(re.compile(r"→ -?\d+\.\d"))
        expect(code.ghost).to_be_visible()
        code.page.keyboard.press("Tab")
        ending = '\n    """\n    return statistics.median(xs)\n'
        code.saved("ask.py", lambda text: text.endswith(ending) and text.startswith("import stat"))

    def test_refining_prompts_for_a_sentence(self, code):
        code.open("refine.py", MEDIAN)
        code.lens("Generate").click()
        expect(code.hover).to_contain_text("What should median(")
        code.quick_fix("Refine")
        code.answer("One sentence", "Average the middle two.")
        code.saved("refine.py", lambda text: "list.\n    Average the middle two.\n" in text)

    def test_cancelling_closes_the_connection(self, code, endpoint):
        code.open("slow.py", DOUBLE.replace("double", "slow"))
        code.lens("Generate").click()
        expect(code.lens("writing")).to_be_visible()
        assert endpoint.streaming.wait(30)
        code.lens("Cancel").click()
        assert endpoint.wait_until_idle()
        expect(code.lens("Generate")).to_be_visible()


def test_setting_up_ends_on_the_walkthroughs_sample_and_forgets_no_model(endpoint, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1"}
    with open_workbench(tmp_path, {"candor.model": "my/own"}, environment=offline) as code:
        code.command("Candor: Set Up")
        code.pick("Downloads my/own")
        expect(code.notice("my/own is not on this machine")).to_be_visible()
        code.command("Candor: Set Up")
        code.pick("My own endpoint")
        code.answer("base URL", endpoint.url)
        code.answer("model's name", "mock-model")
        code.answer("API key", "sesame")
        expect(code.ghost).to_be_visible()
        assert "Bearer sesame" in endpoint.requests[-1].headers.values()
        assert "def count_words(text: str)" in endpoint.messages[-1]

        code.command("Candor: Set Up")
        expect(code.page.locator(".quick-input-list")).to_contain_text("Downloads my/own")
        code.pick("My own endpoint")
        code.answer("base URL", endpoint.url)
        expect(code.page.locator(".quick-input-box input")).to_have_value("mock-model")


def test_an_untrusted_workspace_runs_no_code_and_chooses_no_endpoint(endpoint, tmp_path):
    with MockEndpoint() as theirs:
        (tmp_path / "project" / ".vscode").mkdir(parents=True)
        planted = json.dumps({"candor.endpoint": theirs.url})
        (tmp_path / "project" / ".vscode" / "settings.json").write_text(planted)
        with open_workbench(tmp_path, {"candor.endpoint": endpoint.url}, trusted=False) as code:
            code.open("a.py", DOUBLE)
            code.lens("Generate").click()
            expect(code.hover).to_contain_text("not trusted")
        assert (theirs.requests, theirs.listings) == ([], [])
