"""Find the user's Python, and what it must read, without running it."""

import os
import re
import shutil
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

from candor.core.errors import InputError
from candor.core.settings import Settings
from candor.languages.python.runtime.environments import (
    OWN_FOLDERS,
    base_of,
    project_environment,
    version_order,
)
from candor.languages.python.runtime.variables import listed_variables
from candor.languages.python.syntax.editables import Editables, find_editables

# Where `xcode-select` looks, in its order.
_DEVELOPER_FOLDERS = (
    "/var/db/xcode_select_link",
    "/Applications/Xcode.app/Contents/Developer",
    "/Library/Developer/CommandLineTools",
)


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    readable: tuple[Path, ...]
    environment: dict[str, str] = field(default_factory=dict)
    editables: Editables = field(default_factory=Editables)


def interpreter_for(settings: Settings, file: Path | None) -> Interpreter:
    """With the variables that the user lets code see."""
    found = find_interpreter(settings.interpreter, file)
    return replace(found, environment=listed_variables(settings, file) | found.environment)


def find_interpreter(setting: str, file: Path | None = None) -> Interpreter:
    """For the code in `file`."""
    executable = _behind_shim(_named(setting) if setting else _active(file), file)
    real = executable.resolve()
    prefixes = {real.parent.parent}
    readable, environment = [real], {}
    configuration = executable.parent.parent / "pyvenv.cfg"
    if configuration.is_file():
        readable.append(configuration)
        prefixes.add(configuration.parent)
        libraries = [configuration.parent / "lib"]
        # The file is a project's, so it can open no more than another Python's own library.
        if base := base_of(configuration.parent):
            readable += base.glob("lib*/*python3*")
    else:
        base = Path(os.environ.get("PYTHONUSERBASE") or Path.home() / ".local")
        readable += base.glob("lib/python3*/site-packages")
        libraries = [base / "lib", real.parent.parent / "lib"]
        environment["PYTHONUSERBASE"] = str(base)
    readable += [prefix / name for prefix in prefixes for name in OWN_FOLDERS]
    return Interpreter(executable, tuple(readable), environment, find_editables(libraries))


def _named(setting: str) -> Path:
    path = Path(setting).expanduser()
    inside = ("bin/python", "Scripts/python.exe", "python.exe")
    found = next(filter(None, map(shutil.which, [*(path / name for name in inside), path])), None)
    if found is None:
        raise InputError(
            f"The interpreter {setting!r} does not exist or cannot be run. Set interpreter to "
            "the path of a Python."
        )
    return Path(found).absolute()


def _active(file: Path | None) -> Path:
    """conda's base environment is active for no reason, so the project's own outranks it."""
    virtual, conda = (os.environ.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX"))
    is_base = os.environ.get("CONDA_DEFAULT_ENV") == "base"
    prefixes = (virtual, None if is_base else conda, file and project_environment(file), conda)
    choices = [*(f"{prefix}/bin/python" for prefix in prefixes if prefix), "python3", "python"]
    return Path(next(filter(None, map(shutil.which, choices)), sys.executable)).absolute()


def _behind_shim(executable: Path, file: Path | None) -> Path:
    """A shim starts other programs, which the sandbox would not run; follow its rules."""
    if executable.parent.name == "shims":
        folders = [*(file.absolute().parents if file else ()), Path.cwd(), *Path.cwd().parents]
        others = os.pathsep.join(p for p in os.get_exec_path() if Path(p).name != "shims")
        executable = _installed(executable, folders) or Path(
            shutil.which(executable.name, path=others) or sys.executable
        )
    if sys.platform == "darwin" and executable == Path("/usr/bin/python3"):
        homes = filter(None, (os.environ.get("DEVELOPER_DIR"), *_DEVELOPER_FOLDERS))
        inners = ("", "Contents/Developer")
        places = (Path(home, inner, "usr/bin/python3") for home in homes for inner in inners)
        return next(filter(Path.exists, places), executable)
    return executable


def _installed(shim: Path, folders: list[Path]) -> Path | None:
    """A project's files choose only among the versions that the user has installed."""
    root = shim.parent.parent
    if (store := root / "installs/python").is_dir():
        files = [folder / ".tool-versions" for folder in (*folders, Path.home())]
        variable, line = "ASDF_PYTHON_VERSION", r"(?m)^[ \t]*python[ \t]+([^#\n]+)"
    else:
        files = [*(folder / ".python-version" for folder in folders), root / "version"]
        store, variable, line = root / "versions", "PYENV_VERSION", r"(?s)(.+)"
    named = (re.search(line, f.read_text("utf-8", "replace")) for f in files if f.is_file())
    chosen = os.environ.get(variable) or next((found[1] for found in named if found), "")
    installed = sorted(store.glob("*"), key=version_order, reverse=True)
    for name in re.split(r"[\s:]+", chosen.strip()):
        for version in installed:
            python = version / "bin" / shim.name
            if f"{version.name}.".startswith(f"{name}.") and python.exists():
                return python
    return None
