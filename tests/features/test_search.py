"""What `improve` asks of a local model, and what it makes of the answers."""

import sys

from candor.core.objective import Objective
from candor.core.progress import ProgressMonitor
from candor.core.sampling import Sample
from candor.core.settings import Settings
from candor.features.improve.improving import improve
from harness import open_function

START = "return max(1, 1) + len('a#b') - 3"
GOAL = "def score(guess):\n    return -abs(guess() - 50)\n"


class Continuing:
    """Goes on from each row's lead, and stops where the row says."""

    name = "scripted"

    def __init__(self, write):
        self._write, self.batches = write, []

    def draw(self, batch, monitor):
        self.batches.append(batch)
        for index, branch in enumerate(batch.branches):
            text = branch.begun + self._write(batch.round, index, branch) + "\n\n\nprint('past')\n"
            yield Sample("code", index, text[: branch.find_end(text)], continues=True)


def search(folder, write, evaluations):
    text = f'def guess() -> int:\n    """A number."""\n    {START}\n'
    (path := folder / "m.py").write_text(text)
    (folder / "goal.py").write_text(GOAL)
    function, model = open_function(text, "guess", path, force=True), Continuing(write)
    objective, settings = (
        Objective(folder / "goal.py", "score"),
        Settings(interpreter=sys.executable),
    )
    return improve(
        function, objective, evaluations, settings, model, ProgressMonitor()
    ), model.batches


def test_two_rows_edit_the_incumbent_and_the_third_does_not_see_it(tmp_path):
    def write(_, index, branch):
        return branch.unlike[-1].rstrip() + " + 7" if index < 2 else " return 0"

    found, batches = search(tmp_path, write, 18)
    assert {attempt.verdict for attempt in found.attempts} == {"pass"}
    assert found.best.body == START + " + 7" * 6
    first = batches[0]
    assert [START in first.opening + row.prefill for row in first.branches] == [True, True, False]
    assert len({row.begun for batch in batches for row in batch.branches}) > 4


def test_of_equal_scores_the_shorter_wins_but_only_a_gain_replaces_the_start(tmp_path):
    def anew(*bodies):
        return lambda turn, index, _: f" {bodies[turn]}" if index == 2 else " $"

    found, _ = search(tmp_path, anew("return 5 + 0", "return 5", "return 5 * 1 + 0"), 9)
    assert found.best.body == found.attempts[5].text == "return 5"
    found, _ = search(tmp_path, anew("return 1"), 3)
    assert found.best is None
