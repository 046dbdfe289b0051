"""Put a Python function's parts together."""

from collections.abc import Sequence

from candor.core.objective import Objective
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Example, Source, Target
from candor.languages.base import Function, Scorer
from candor.languages.grounds import Grounds
from candor.languages.python.editing.answering import PythonAnswers
from candor.languages.python.editing.bodies import PythonBodies
from candor.languages.python.editing.exporting import PytestExporter
from candor.languages.python.formats.formats import PythonFormats
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.replies.drafts import DraftBodies, DraftPrompting
from candor.languages.python.replies.prompting import PythonPrompting
from candor.languages.python.spec.specification import PythonSpecification
from candor.languages.sessions import SandboxSession


def python_function(
    source: Source, target: Target, cursor: int | None = None, borrowed: Sequence[Example] = ()
) -> Function:
    parsed = ParsedFunction(source, target, is_draft=cursor is not None)
    spec = PythonSpecification(parsed, borrowed)
    if cursor is None:
        bodies = PythonBodies(parsed)
        prompting = PythonPrompting(parsed, spec, bodies)
    else:
        bodies = DraftBodies(parsed, cursor)
        prompting = DraftPrompting(parsed, spec, bodies, cursor)
    answers = PythonAnswers(parsed, spec)

    # Running is slow to import, and the editor opens many functions that it never runs.
    def open_sandbox(settings: Settings, monitor: ProgressMonitor) -> SandboxSession:
        from candor.languages.python.runtime.session import PythonSession

        return PythonSession(parsed, bodies, settings, monitor)

    def open_scorer(objective: Objective, settings: Settings, monitor: ProgressMonitor) -> Scorer:
        from candor.languages.python.runtime.scorer import PythonScorer

        return PythonScorer(parsed, python_function, objective, settings, monitor)

    def grounds(settings: Settings, monitor: ProgressMonitor) -> Grounds:
        from candor.languages.python.runtime.grounds import grounds_of

        return grounds_of(parsed, spec, settings, monitor)

    return Function(
        source=source,
        target=target,
        language="Python",
        spec=spec,
        prompting=prompting,
        bodies=bodies,
        answers=answers,
        open_sandbox=open_sandbox,
        is_draft=parsed.is_draft,
        open_scorer=open_scorer,
        exporter=PytestExporter(parsed, spec),
        grounds=grounds,
        respell=answers.respell_example,
        # A compiled parser is a whole body, and cannot go at a cursor.
        formats=None if parsed.is_draft else PythonFormats(parsed),
    )
