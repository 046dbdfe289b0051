"""Try each part that a request depends on."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

from candor.core.errors import CandorError, CannotRunError
from candor.core.settings import Settings
from candor.core.table import Unloadable
from candor.core.target import Candidate, Probe, Source
from candor.core.watch import Watch
from candor.languages.python.interpreter import find_interpreter
from candor.languages.python.language import Python
from candor.models.choose import open_model
from candor.sandbox.selftest import require_isolation


@dataclass(frozen=True)
class Finding:
    part: str
    detail: str
    # The exit status that it deserves; 0 when the part works.
    status: int = 0


def examine(settings: Settings, watch: Watch) -> Iterator[Finding]:
    checks: dict[str, Callable[[Settings, Watch], str]] = {
        "model": _model,
        "sandbox": _sandbox,
        "interpreter": _interpreter,
        "profile": lambda *_: "none: verdicts follow a fixed rule and carry no guarantee",
    }
    for part, check in checks.items():
        try:
            yield Finding(part, check(settings, watch))
        except CandorError as error:
            yield Finding(part, str(error), error.exit_status)


def _model(settings: Settings, watch: Watch) -> str:
    with closing(open_model(settings)) as model:
        return model.describe(watch)


def _sandbox(_: Settings, watch: Watch) -> str:
    require_isolation(watch)
    return "Landlock and seccomp kept a probe from our canary file, listener and process"


def _interpreter(settings: Settings, watch: Watch) -> str:
    executable, language = find_interpreter(settings.interpreter).executable, Python()
    source = Source("def version(): ...")
    function = language.open(source, language.targets(source.text)[0])
    candidate = Candidate("return sys.version.split()[0]", imports=("import sys",))
    try:
        with closing(function.open_bench(settings, watch)) as bench:
            result = bench.run(candidate, [Probe("version()")], strikes=1)
        if isinstance(result, Unloadable):
            raise CannotRunError(result.reason)
    except CannotRunError as error:
        raise CannotRunError(
            f"{executable} cannot run code: {error}. It takes a working sandbox, and the setting "
            "interpreter naming a Python from 3.9 up that has ctypes."
        ) from error
    return f"Python {result[0].value} at {executable}"
