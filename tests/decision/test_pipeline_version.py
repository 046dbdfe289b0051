"""A calibration holds only for the pipeline that it measured, so any change must raise PIPELINE."""

import hashlib
import json
import sys
from pathlib import Path

from rule_cases import CASES, verdict_on

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Candidate
from candor.decision.profile import PIPELINE
from candor.experiment.experiment import Experiment
from candor.features.prompts.batches import Prompt
from harness import MEDIAN, open_function

# One line for each version. Never change one that has been released.
FINGERPRINTS = {2: "247a817a94ef", 3: "62623b71547c", 4: "4b811588a281", 5: "4b811588a281"}
STUBS = {
    "m.py": MEDIAN.replace(": list[int]", ""),
    "m.ts": "/** @example twice(2) // => 4 */\nfunction twice(n: number): number {}\n",
}
BODIES = {"m.py": "return sorted(xs)[len(xs) // 2]", "m.ts": "return 2 * n;"}


def behaviour():
    """The rule's verdicts and chances, what a model is asked, and the inputs that are chosen."""
    for *situation, _, _ in CASES.values():
        report = verdict_on(*situation, risk=0.2)
        yield report.cause, report.p_correct, report.question and report.question.call
    settings = Settings(interpreter=sys.executable)
    for name, stub in STUBS.items():
        function = open_function(stub, path=Path("/nowhere", name))
        batch = Prompt(function, settings).batch(0, 8, ["code", "calls", "conditions"])
        yield batch.message, batch.opening
        yield [(b.count, b.max_tokens, b.temperature, b.prefill, b.chat) for b in batch.branches]
        with Experiment(function, settings, ProgressMonitor(), own=Candidate(BODIES[name])) as run:
            run.run()
        assert len(run.inputs) > 10
        yield [probe.source for probe in run.inputs]


def test_the_pipeline_has_not_changed_under_its_version():
    fingerprint = hashlib.sha256(json.dumps(list(behaviour())).encode()).hexdigest()[:12]
    assert FINGERPRINTS.get(PIPELINE) == fingerprint, "Raise PIPELINE, and add its fingerprint."
