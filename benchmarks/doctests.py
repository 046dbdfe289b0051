"""Give every doctest step in some packages' functions to Candor and to `doctest`, and compare.

    python benchmarks/doctests.py --interpreter PYTHON PACKAGE_FOLDER...

The packages must be installed for that interpreter from those folders. `doctest` runs their code
outside the sandbox, so name only packages that you trust.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import Table
from candor.experiment.guards import check_examples
from candor.features.check.selection import choose_functions, source_files
from candor.languages.outcomes import meets
from candor.languages.python.syntax.modules import Modules
from candor.project.pytest_settings import pytest_settings

ORACLE = """
import doctest, importlib, json, sys
from _pytest.doctest import _get_checker
result, name, *flags = sys.argv[1:]
answers = []

class Recorder(doctest.DocTestRunner):
    def report_success(self, out, test, example, got):
        answers.append((test.name, example.source.rstrip(), "passed"))

    def report_failure(self, out, test, example, got):
        answers.append((test.name, example.source.rstrip(), "failed"))

    report_unexpected_exception = report_failure

runner = Recorder(_get_checker(), optionflags=sum(map(doctest.register_optionflag, flags)))
for test in doctest.DocTestFinder().find(importlib.import_module(name)):
    runner.run(test)
json.dump(answers, open(result, "w"))
"""


def oracle(interpreter, module, flags):
    """For each qualified name, its steps and what doctest says of them."""
    with tempfile.TemporaryDirectory() as folder:
        command = [interpreter, "-c", ORACLE, "answers.json", module, *flags]
        if subprocess.run(
            command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL
        ).returncode:
            return {}
        steps = {}
        for name, source, answer in json.loads(Path(folder, "answers.json").read_text()):
            steps.setdefault(name, []).append((source, answer))
        return steps


def candors_answers(function, settings):
    examples = [example for example in function.spec.stated_examples if example.probe.doctest]
    body = function.bodies.as_written()
    with closing(function.open_sandbox(settings, ProgressMonitor())) as sandbox:
        table = Table(sandbox)
        row = table.fill(body, [example.probe for example in function.spec.stated_examples])
    refuting = {example for example, _ in check_examples(function, row).failed}
    for example in examples:
        outcome = row.get(example.probe)
        if outcome and meets(example, outcome):
            answer = "by value" if outcome.doctest == "unprintable" else "passed"
        else:
            answer = "failed" if example in refuting else "not used"
        yield example, answer, outcome.message if outcome else str(table.unloadable.get(body, ""))


def compare(folder, settings):
    counts, known = Counter(), {}
    for path, function in choose_functions(source_files([folder], print), print):
        module = Modules(function.source).name
        if module not in known:
            flags = pytest_settings(function.source.path).doctest_flags
            known[module] = oracle(settings.interpreter, module, flags)
        theirs = list(known[module].get(f"{module}.{function.target.name}", ()))
        if not theirs or ">>>" not in function.prompting.head:
            continue
        for example, ours, why in candors_answers(function, settings):
            step = next((step for step in theirs if step[0] == example.probe.source), None)
            if step:
                theirs.remove(step)
                counts[step[1], ours] += 1
                if step[1] != ours:
                    print(f"  {path}:{example.line}: doctest {step[1]}, Candor {ours}. {why[:120]}")
        for source, answer in theirs:
            counts[answer, "read otherwise"] += 1
            print(f"  {path}: doctest {answer}, Candor read otherwise: {source[:80]!r}")
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--interpreter", required=True)
    parser.add_argument("folders", nargs="+", type=Path)
    arguments = parser.parse_args()
    settings = Settings(model="none", interpreter=arguments.interpreter)
    for folder in arguments.folders:
        counts = compare(folder, settings)
        listed = ", ".join(f"{n} {theirs}/{ours}" for (theirs, ours), n in counts.most_common())
        print(f"{folder.name}: {counts.total()} steps (doctest/Candor): {listed}", flush=True)


if __name__ == "__main__":
    main()
