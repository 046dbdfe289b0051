"""Drive the pipeline as its interfaces do, with scripted samples."""

import json
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent, indent

import psutil

from candor.core.progress import ProgressMonitor
from candor.core.sampling import Sample
from candor.core.settings import Settings
from candor.core.target import Source
from candor.core.text import apply_edits
from candor.features.check.selection import Review, check, choose_functions
from candor.features.request import Request
from candor.features.suggest.targets import choose_targets
from candor.features.suggest.workflow import suggest
from candor.languages.choose import language_of
from candor.models.replay import ReplayModel

CANDOR = [sys.executable, "-m", "candor"]

DOUBLE = '''\
def double(n: int) -> int:
    """Twice n.

    >>> double(2)
    4
    """
'''
MEDIAN = '''\
def median(xs: list[int]) -> float:
    """The middle value of a non-empty list.

    >>> median([3, 1, 2])
    2
    """
    pass
'''
UPPER_MEDIAN = "def median(xs):\n    return sorted(xs)[len(xs) // 2]"
MEAN_MEDIAN = "import statistics\ndef median(xs):\n    return statistics.median(xs)"


def define(signature, *bodies):
    return [f"def {signature}:\n{indent(dedent(body).strip(chr(10)), '    ')}" for body in bodies]


def spellings(definition, number):
    """Different programs that all do the same, since copies count once."""
    head, _, body = definition.partition(":\n    ")
    return [f"{head}:\n    _ = {n}\n    {body}" if n else definition for n in range(number)]


def open_function(text, name=None, path=None, force=False):
    """`‸` marks the cursor in a partly written function."""
    cursor = text.index("‸") if "‸" in text else None
    text = text.replace("‸", "")
    language = language_of(path)
    if cursor is None:
        target = choose_targets(language, text, name, force)[0]
    else:
        target = [t for t in language.targets(text) if t.span.start <= cursor][-1]
    return language.open(Source(text, path), target, cursor)


def judge(text, candidates, name=None, path=None, trusted=True, **settings):
    function = open_function(dedent(text), name, path)
    settings = Settings(
        **{"model": "none", "proof_seconds": 0, "interpreter": sys.executable, **settings}
    )
    request = Request(function, settings, "given", trusted=trusted)
    return suggest(request, ReplayModel.of_code(candidates), ProgressMonitor())


def review(file, *candidates):
    """Check the first documented function of a file."""
    ((_, function), *_) = choose_functions({file: None}, print)
    settings = Settings(model="none", proof_seconds=0, interpreter=sys.executable)
    item = Review(function.source, function.target, candidates)
    return check(item, settings, ReplayModel([]), ProgressMonitor())


def sample(text, *drawn, **settings):
    """`drawn` holds a list of samples for each round."""
    settings = Settings(**{"interpreter": sys.executable, "proof_seconds": 0, **settings})
    request = Request(open_function(text), settings)
    return suggest(request, ReplayModel(drawn), ProgressMonitor())


def spliced(text, reply, name=None, force=False, **sample_fields):
    function = open_function(text, name, force=force)
    candidate = function.prompting.read_candidate(Sample("code", 0, reply, **sample_fields))
    if not hasattr(candidate, "body"):
        return candidate
    return apply_edits(function.source.text, function.bodies.edits(candidate))


def candor(*arguments, **options):
    command = [*CANDOR, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=500, **options)


def suggest_file(path: Path, candidates, *arguments, **options):
    given = path.with_name("candidates.json")
    given.write_text(json.dumps(candidates))
    fixed = ["--model", "none", "--interpreter", sys.executable, "--candidates", given]
    return candor("suggest", path, *fixed, *arguments, **options)


def passes(path: Path, tool="doctest"):
    """Whether the real `doctest` or `pytest` runs something in that file, and passes it."""
    command = [sys.executable, "-B", "-m", tool, "-v", path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True)
    return (
        done.returncode == 0 and "Trying:" in done.stdout
        if tool == "doctest"
        else not done.returncode
    )


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
