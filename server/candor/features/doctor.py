"""Try each part that a request depends on."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from candor.core.errors import CandorError, CannotRunError, ModelError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import Unloadable
from candor.core.target import Candidate, Probe, Source
from candor.decision.profile import find_profile, own_path
from candor.languages.python.language import Python
from candor.languages.python.runtime.interpreter import find_interpreter
from candor.models.choose import open_model
from candor.sandbox.selftest import choose_confinement


@dataclass(frozen=True)
class Diagnosis:
    part: str
    detail: str
    # The exit status that it deserves; 0 when the part works.
    status: int = 0


def examine(settings: Settings, monitor: ProgressMonitor) -> Iterator[Diagnosis]:
    checks: dict[str, Callable[[Settings, ProgressMonitor], str]] = {
        "model": _model,
        "sandbox": _sandbox,
        "interpreter": _interpreter,
        "profile": _profile,
    }
    for part, check in checks.items():
        try:
            yield Diagnosis(part, check(settings, monitor))
        except CandorError as error:
            yield Diagnosis(part, str(error), error.exit_status)


def _model(settings: Settings, monitor: ProgressMonitor) -> str:
    with closing(open_model(settings)) as model:
        return model.describe(monitor)


def _profile(settings: Settings, monitor: ProgressMonitor) -> str:
    with closing(open_model(settings)) as model:
        with suppress(ModelError):  # It settles which model `auto` is.
            model.describe(monitor)
        profile, is_own = find_profile(model.name, Python.name, Path.cwd() / "_")
    level = profile.level(settings.criterion, settings.risk)
    said = f"it rests on {profile.basis}"
    if not is_own:
        return f"estimated: {said}. `candor calibrate` can certify this model."
    if why := profile.why_not_certifying(settings):
        path = own_path(profile.model, profile.language, profile.repository)
        return f"estimated: {said}. {path} cannot certify: {why}. Run `candor calibrate` again."
    if level and level.certified:
        return f"certified at a risk of {settings.risk:.0%}: {said}"
    return f"estimated: {said}, which do not certify a risk of {settings.risk:.0%}"


def _sandbox(settings: Settings, monitor: ProgressMonitor) -> str:
    names = {
        "landlock": "Landlock and seccomp",
        "seatbelt": "Seatbelt",
        "none": "portable, for standard-library code: Deno",
    }
    name = names[choose_confinement(settings, monitor)]
    return f"{name} kept a probe from our canary file and listener"


def _interpreter(settings: Settings, monitor: ProgressMonitor) -> str:
    executable = find_interpreter(settings.interpreter, Path("_")).executable
    language, settings = Python(), replace(settings, interpreter=str(executable))
    source = Source("def version(): ...")
    function = language.open(source, language.targets(source.text)[0])
    candidate = Candidate("return sys.version.split()[0]", imports=("import sys",))
    try:
        with closing(function.open_sandbox(settings, monitor)) as sandbox:
            result = sandbox.run(candidate, [Probe("version()")], strikes=1)
        if isinstance(result, Unloadable):
            raise CannotRunError(result.reason)
    except CannotRunError as error:
        raise CannotRunError(
            f"{executable} cannot run code: {error}. It takes a working sandbox, and the setting "
            "interpreter naming a Python from 3.9 up that has ctypes."
        ) from error
    where = (
        "as WebAssembly" if choose_confinement(settings, monitor) == "none" else f"at {executable}"
    )
    return f"Python {result[0].value} {where}"
