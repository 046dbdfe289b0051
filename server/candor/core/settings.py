"""Every setting, defined once. Flags, variables, editor settings and the reference follow it."""

import logging
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from candor.core.errors import InputError

API_KEY_VARIABLE = "CANDOR_API_KEY"


def _setting(default: Any, meaning: str, *, workspace: bool = False, **bounds: Any) -> Any:
    """`workspace` marks those that a project's own files may set; `bounds` are pydantic's."""
    return field(default=default, metadata={"meaning": meaning, "workspace": workspace, **bounds})


@dataclass(frozen=True)
class Settings:
    model: str = _setting(
        "auto",
        "A hub name, a folder, the endpoint's model name, `editor:VENDOR/ID` for one of VS Code's, "
        "or `none` to judge only given candidates.",
    )
    endpoint: str = _setting(
        "", "Base URL of an OpenAI-compatible server. Empty runs the model on this machine."
    )
    interpreter: str = _setting(
        "",
        "The Python that runs your code. Empty takes the editor's, else the active environment, "
        "else the project's.",
    )
    variables: str = _setting(
        "",
        "The names of your environment variables that Python code may read, with commas between.",
    )
    sandbox: Literal["auto", "native", "portable"] = _setting(
        "auto",
        "`auto` takes the system's own sandbox if that passes its test, and else `portable`, "
        "asking before it downloads Pyodide. `portable` downloads it without asking.",
    )
    risk: float = _setting(
        0.2, "The highest share of wrong code among suggestions.", workspace=True, gt=0, lt=1
    )
    criterion: Literal["suggestions", "tasks"] = _setting(
        "suggestions",
        "What `risk` bounds. `tasks` is the share of all requests that are taken on although "
        "three samples would all be wrong.",
    )
    samples: int = _setting(8, "Candidates in the first round.", workspace=True, ge=1, le=64)
    rounds: int = _setting(
        3, "The most rounds of candidates before Candor gives up.", workspace=True, ge=1, le=8
    )
    retry: Literal["auto", "fresh", "feedback"] = _setting(
        "auto",
        "Whether a later round is told what failed. `auto` tells an endpoint while that helps, "
        "and has a local model work step by step.",
        workspace=True,
    )
    budget_seconds: float = _setting(
        120.0, "No new round starts this long after the first sample.", gt=0, le=100_000
    )
    budget_tokens: int = _setting(
        4000,
        "No new round starts once the model has generated this many tokens, reasoning included.",
        ge=1,
        le=10_000_000,
    )
    proof_seconds: float = _setting(
        2.0,
        "Processor time for a symbolic search of a suggestion. 0 turns it off.",
        workspace=True,
        ge=0,
        le=30,
    )
    seed: int = _setting(0, "Makes sampling and inputs repeatable.", workspace=True, ge=0, lt=2**31)
    context_tokens: int = _setting(
        4096, "The model's context size. Prompts are trimmed to fit it.", ge=1024, le=1_000_000
    )
    body_tokens: int = _setting(
        1024,
        "The most tokens in one body. A body that repeats itself is stopped sooner.",
        ge=64,
        le=100_000,
    )
    device: Literal["auto", "cpu", "cuda", "mps"] = _setting(
        "auto", "Where the local model runs: `cpu`, `cuda` or `mps`. `auto` prefers a GPU."
    )
    threads: int = _setting(
        0, "Threads for the local model. 0 takes every core, less one above four.", ge=0, le=1024
    )
    idle_minutes: float = _setting(
        10.0, "The local model unloads after this long without a request.", gt=0, le=10_000
    )
    automatic: bool = _setting(
        False, "In the editor, start after a pause in an empty body under a docstring."
    )
    review_on_save: bool = _setting(
        False, "In the editor, compare a file's functions with the last commit when it is saved."
    )
    api_key: str = field(default="", repr=False)

    @property
    def editor_model(self) -> str:
        """Its `VENDOR/ID`, or empty. The slash tells it from an Ollama model named editor."""
        is_editors = self.model.startswith("editor:") and "/" in self.model
        return self.model.removeprefix("editor:") if is_editors else ""

    @property
    def is_remote(self) -> bool:
        """Whether prompts leave the machine, for an endpoint or the editor's model."""
        return bool(self.endpoint or self.editor_model)

    @property
    def retries_in_steps(self) -> bool:
        return self.retry == "auto" and not self.is_remote


PUBLIC_SETTINGS = tuple(setting for setting in fields(Settings) if setting.metadata)
PROJECT_SETTINGS = {setting.name for setting in PUBLIC_SETTINGS if setting.metadata["workspace"]}


def variable_name(setting: str) -> str:
    return f"CANDOR_{setting.upper()}"


def load_settings(chosen: Mapping[str, object], file: Path | None = None) -> Settings:
    """Combine `[tool.candor]` above `file`, then `CANDOR_*`, then the user's `chosen` values."""
    names = [setting.name for setting in fields(Settings)]
    variables = {name: os.environ.get(variable_name(name)) for name in names}
    given = _project_values(file) if file else {}
    for layer in (variables, chosen):
        given |= {name: layer[name] for name in names if layer.get(name) not in (None, "")}
    return _validated(given) if given else Settings()


def project_file(file: Path) -> Path | None:
    """The nearest `pyproject.toml` above it."""
    folder = Path(os.path.realpath(file.parent))
    projects = (above / "pyproject.toml" for above in (folder, *folder.parents))
    return next(filter(os.path.isfile, projects), None)


def _project_values(file: Path) -> dict[str, object]:
    project = project_file(file)
    if project is None:
        return {}
    try:
        table = tomllib.loads(project.read_text("utf-8-sig")).get("tool", {}).get("candor", {})
        values = {key.replace("-", "_"): value for key, value in table.items()}
    except (OSError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"Cannot read {project}: {error}. Correct that file.") from error
    if unknown := sorted(values.keys() - {setting.name for setting in PUBLIC_SETTINGS}):
        raise InputError(f"[tool.candor] in {project} has no setting {unknown[0]!r}. Remove it.")
    if ignored := sorted(values.keys() - PROJECT_SETTINGS):
        logging.getLogger(__name__).warning(
            "Ignoring %s in %s: a project's files cannot choose that.", ", ".join(ignored), project
        )
    return {name: value for name, value in values.items() if name in PROJECT_SETTINGS}


def _validated(given: dict[str, object]) -> Settings:
    from pydantic import TypeAdapter, ValidationError  # Slow to import; start-up does without.

    try:
        settings = TypeAdapter(Settings).validate_python(given)
    except ValidationError as error:
        fault = error.errors()[0]
        name = fault["loc"][0]
        shown = "" if name == "api_key" else f" = {fault['input']!r}"
        wanted = fault["msg"].replace("Input should", "It should")
        raise InputError(f"The setting {name}{shown} is not valid. {wanted}.") from None
    if settings.endpoint and not _is_web_address(settings.endpoint):
        raise InputError(
            "The setting endpoint is not a URL. Give one such as http://localhost:11434/v1."
        )
    return settings


def _is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
