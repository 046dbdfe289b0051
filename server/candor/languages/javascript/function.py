"""Put a JavaScript or TypeScript function's parts together."""

from collections.abc import Sequence

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Example
from candor.languages.base import Function
from candor.languages.javascript.editing.answering import JavaScriptAnswers
from candor.languages.javascript.editing.bodies import JavaScriptBodies
from candor.languages.javascript.parsed import ParsedFunction
from candor.languages.javascript.replies.prompting import JavaScriptPrompting
from candor.languages.javascript.spec.specification import JavaScriptSpecification
from candor.languages.sessions import SandboxSession


def javascript_function(
    parsed: ParsedFunction, language: str, borrowed: Sequence[Example]
) -> Function:
    spec = JavaScriptSpecification(parsed, borrowed)

    def open_sandbox(settings: Settings, monitor: ProgressMonitor) -> SandboxSession:
        from candor.languages.javascript.runtime.session import JavaScriptSession

        return JavaScriptSession(parsed, spec.contracts, settings, monitor)

    return Function(
        source=parsed.source,
        target=parsed.target,
        language=language,
        spec=spec,
        prompting=JavaScriptPrompting(parsed, spec),
        bodies=JavaScriptBodies(parsed),
        answers=JavaScriptAnswers(parsed),
        open_sandbox=open_sandbox,
    )
