"""Find the user's Python, and what it must read, without running it."""

import os
import re
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from candor.core.errors import InputError
from candor.languages.python.syntax.editables import Editables, find_editables

_OWN_FOLDERS = ("lib", "lib64", "Python", "Resources", "share/zoneinfo")


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    readable: tuple[Path, ...]
    environment: dict[str, str] = field(default_factory=dict)
    editables: Editables = field(default_factory=Editables)


def find_interpreter(setting: str) -> Interpreter:
    executable = _behind_shim(_named(setting) if setting else _active())
    real = executable.resolve()
    prefixes = {real.parent.parent}
    readable, environment = [real], {}
    configuration = executable.parent.parent / "pyvenv.cfg"
    if configuration.is_file():
        readable.append(configuration)
        prefixes.add(configuration.parent)
        libraries = [configuration.parent / "lib"]
        # The file is a project's, so it can open no more than another Python's own library.
        if home := re.search(r"^home\s*=\s*(.+)", configuration.read_text(), re.MULTILINE):
            readable += Path(home[1].strip()).parent.glob("lib*/*python3*")
    else:
        base = Path(os.environ.get("PYTHONUSERBASE") or Path.home() / ".local")
        readable += base.glob("lib/python3*/site-packages")
        libraries = [base / "lib", real.parent.parent / "lib"]
        environment["PYTHONUSERBASE"] = str(base)
    readable += [prefix / name for prefix in prefixes for name in _OWN_FOLDERS]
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


def _active() -> Path:
    prefixes = (os.environ.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX"))
    choices = [*(f"{prefix}/bin/python" for prefix in prefixes if prefix), "python3", "python"]
    return Path(next(filter(None, map(shutil.which, choices)), sys.executable)).absolute()


def _behind_shim(executable: Path) -> Path:
    """A pyenv shim is a shell script, which the sandbox would not run; follow its rules."""
    if executable.parent.name != "shims":
        return executable
    root, here = executable.parent.parent, Path.cwd()
    files = [*(folder / ".python-version" for folder in (here, *here.parents)), root / "version"]
    chosen = os.environ.get("PYENV_VERSION") or next(
        (file.read_text(errors="replace") for file in files if file.is_file()), ""
    )
    installed = sorted(root.glob("versions/*"), key=_version_order, reverse=True)
    for name in re.split(r"[\s:]+", chosen.strip()):
        for version in installed:
            python = version / "bin" / executable.name
            if f"{version.name}.".startswith(f"{name}.") and python.exists():
                return python
    others = os.pathsep.join(path for path in os.get_exec_path() if Path(path).name != "shims")
    return Path(shutil.which(executable.name, path=others) or sys.executable)


def _version_order(folder: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", folder.name)]
