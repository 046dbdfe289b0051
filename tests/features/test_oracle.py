"""The model's reading of a docstring, and the rows of behaviour that a suggestion shows."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from candor.core.progress import ProgressMonitor
from candor.core.sampling import Sample, Token
from candor.core.settings import Settings
from candor.features.check.review import review
from candor.features.request import Request
from candor.features.suggest.workflow import suggest
from candor.service.dialogue import Dialogue, converse
from harness import DOUBLE, candor, define, judge, open_function
from mock_endpoint import MockEndpoint

RIGHT, SQUARE = define("double(n)", "return 2 * n", "return n * n")


class Reader:
    """Writes the given bodies, and finds every result but `meaning`'s less likely by `lead`."""

    name = "reader"

    def __init__(self, bodies, meaning=lambda n: 2 * n, lead=8.0, calls=()):
        self._texts = {"code": bodies, "calls": [*calls, "", "", "", ""][:4]}
        self._meaning, self._lead, self.batches = meaning, lead, []

    def draw(self, batch, monitor):
        self.batches.append(batch)
        for kind in ("calls", "code"):
            if any(branch.kind == kind for branch in batch.branches):
                yield from (Sample(kind, n, text) for n, text in enumerate(self._texts[kind]))
        for index, branch in enumerate(batch.branches):
            if branch.forced:
                argument = int(branch.prefill.rpartition("double(")[2].partition(")")[0])
                is_meant = branch.forced.split()[-1] == str(self._meaning(argument))
                token = Token(branch.forced, -0.1 - self._lead * (not is_meant), 0)
                yield Sample("result", index, branch.forced, True, tokens=(token,))

    @property
    def scored(self):
        return [(b.prefill, b.forced) for one in self.batches for b in one.branches if b.forced]


def request_for(text=DOUBLE, path=None, **settings):
    fixed = {"interpreter": sys.executable, "proof_seconds": 0, "rounds": 1, "risk": 0.5}
    return Request(open_function(text, path=path), Settings(**fixed | settings))


def run(model, text=DOUBLE, **settings):
    return suggest(request_for(text, **settings), model, ProgressMonitor())


def test_a_sure_reading_outweighs_the_vote_and_is_shown_as_assumed():
    report = run(Reader([SQUARE, RIGHT, SQUARE, RIGHT, SQUARE]))
    assert (report.verdict, report.best.body) == ("suggest", "return 2 * n")
    assert report.checks.tests_passed == report.checks.tests > 0
    assert any(row["assumed"] for row in report.as_json()["behaviour"])


def test_it_reads_typescript_too():
    text = "/** Twice n.\n * @example double(2) // => 4 */\nfunction double(n: number): number {}\n"
    bodies = [f"function double(n) {{ return {x}; }}" for x in ("n * n", "2 * n") * 2 + ("n * n",)]
    model = Reader(bodies)
    model.draw = lambda batch, monitor, draw=model.draw: draw(only_integers(batch), monitor)
    assert run(model, text, path=Path("/nowhere/m.ts")).best.body == "return 2 * n;"


def only_integers(batch):
    whole = (b if "." not in b.prefill[-12:] else replace(b, forced="") for b in batch.branches)
    return replace(batch, branches=tuple(whole))


def test_a_choice_that_the_model_cannot_read_from_the_docstring_is_asked():
    assert run(Reader([SQUARE, RIGHT, SQUARE, RIGHT], lead=0.05)).verdict == "ask"


def test_the_model_sees_no_code_when_it_reads():
    run(model := Reader([SQUARE, RIGHT, SQUARE, RIGHT]))
    assert model.scored
    assert not any("return" in head for head, _ in model.scored)


def test_the_users_word_outranks_the_model():
    text = DOUBLE.replace("4\n", "4\n    >>> double(3)\n    9\n")
    assert run(Reader([SQUARE, RIGHT, SQUARE, RIGHT]), text).best.body == "return n * n"


def test_a_result_that_surprises_the_model_lowers_the_chance_of_candidates_that_agree():
    expected, surprising = (
        run(Reader([body] * 4, calls=["double(5)"])).p_correct for body in (RIGHT, SQUARE)
    )
    assert surprising < expected


def test_nothing_is_put_to_the_model_again_after_a_skip():
    model, replies = Reader([SQUARE, RIGHT, SQUARE, RIGHT], lead=0.05), [Dialogue.skip]
    converse(
        request_for(),
        lambda request: suggest(request, model, ProgressMonitor()),
        lambda dialogue: replies.pop()(dialogue) if replies else None,
    )
    assert len(model.scored) == len(set(model.scored))


def test_what_the_model_is_sure_of_is_told_to_the_next_round():
    model = Reader(
        [SQUARE, SQUARE, *define("double(n)", "return 2 * n + (n == 2)")], calls=["double(5)"]
    )
    run(model, rounds=2, risk=0.01)
    later = next(batch for batch in model.batches if batch.round == 1)
    assert "# double(" in later.opening


def test_the_models_calls_become_rows_and_a_copy_of_an_example_does_not():
    report = run(Reader([RIGHT] * 4, calls=["double(2)", "result = double(21)", "double("]))
    calls = [row.call for row in report.behaviour]
    assert ("double(21)" in calls, "double(2)" in calls) == (True, False)


def test_rows_cover_the_branches_and_put_a_disagreement_first():
    text = "def fee(total: int) -> int:\n    'By the total. fee(60) -> 3'\n"
    tiers = "if total > 500:\n    return 0\nif total >{} 50:\n    return 3\nreturn 9"
    bodies = [f"_ = {n}\n" + tiers.format("=" * (n == 0)) for n in range(6)]
    rows = judge(text, define("fee(total)", *bodies)).as_json()["behaviour"]
    assert (rows[0]["call"], rows[0]["result"]) == ("fee(50)", "9")
    assert (3 <= len(rows) <= 5, {row["result"] for row in rows}) == (True, {"0", "3", "9"})


def through_endpoint(tmp_path, bodies, choose):
    asked, bodies = [], iter(bodies)

    def reply(message):
        asked.append(message.split()[0])
        if message.startswith("Write the body"):
            return next(bodies)
        return choose(message) if message.startswith("By the documentation") else "```\n```"

    (path := tmp_path / "m.py").write_text(DOUBLE)
    with MockEndpoint(reply) as endpoint:
        options = ["--endpoint", endpoint.url, "--interpreter", sys.executable, "--json"]
        return json.loads(candor("suggest", path, *options, "--risk", 0.5).stdout), asked


def distinct(*bodies):
    return [f"{body}  # {n}" for n, body in enumerate(bodies)]


def test_a_strong_model_costs_six_completions(tmp_path):
    report, asked = through_endpoint(tmp_path, distinct(*[RIGHT] * 8), None)
    assert (report["verdict"], report["checks"]["candidates"], len(asked)) == ("suggest", 4, 6)
    assert report["tokens"] > 0


def doubled(message):
    answers = []
    for line in message.rpartition("```")[2].strip().split("\n"):
        if not line.startswith(" "):
            number, argument = line.partition(".")[0], int(line.partition("(")[2][:-1])
        elif int(line.split()[1]) == 2 * argument:
            answers.append(f"{number}: {line.split()[0][0]}")
    return "\n".join(answers)


@pytest.mark.parametrize(("choose", "verdict"), [(doubled, "suggest"), (lambda _: "1: ?", "ask")])
def test_an_endpoint_gets_a_multiple_choice(tmp_path, choose, verdict):
    report, _ = through_endpoint(tmp_path, distinct(*[SQUARE, RIGHT] * 4), choose)
    assert report["verdict"] == verdict
    assert verdict == "ask" or "2 * n" in report["code"]


def checked(own, model):
    text = f'def double(n: int) -> int:\n    """Twice n."""\n    return {own}\n'
    request = replace(request_for(), function=open_function(text, "double", force=True))
    return review(request, model, ProgressMonitor())


def test_check_believes_a_minority_whose_result_the_model_is_sure_of():
    bodies = [SQUARE, RIGHT, SQUARE, RIGHT, SQUARE, RIGHT, SQUARE]
    finding = checked("n**2", Reader(bodies))
    assert (finding.verdict, "reads the docstring" in finding.reason) == ("suspect", True)
    assert checked("n**2", Reader(bodies, lead=0.05)).verdict == "consistent"


def test_check_spares_a_body_that_is_outvoted_unless_the_model_is_sure_of_the_others_result():
    assert checked("n + n", Reader([SQUARE] * 6, meaning=lambda n: n * n)).verdict == "suspect"
    for lead in (0, 8):
        assert checked("n + n", Reader([SQUARE] * 6, lead=lead)).verdict != "suspect"


def test_a_call_that_reads_the_clock_does_not_make_right_code_look_unsteady():
    text = f"from datetime import date\n{DOUBLE}"
    report = run(Reader([RIGHT] * 4, calls=["double(date.today().toordinal())"]), text)
    assert report.verdict == "suggest"


def test_a_call_that_gives_a_function_is_put_to_nobody():
    stub = 'def double(n: int):\n    """A multiplier.\n\n    >>> double(2)(3)\n    6\n    """\n'
    model = Reader(define("double(n)", "return lambda x: n * x") * 4, calls=["double(7)"])
    report = suggest(request_for(stub, risk=0.01), model, ProgressMonitor())
    asked = [report.question.call] if report.question else []
    assert not any(prefill.rstrip().endswith("double(7)") for prefill, _ in model.scored)
    assert "double(7)" not in [*asked, *(row.call for row in report.behaviour)]
