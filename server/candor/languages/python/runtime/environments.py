"""A project's virtual environment, found by its tool's rules without running the tool."""

import base64
import hashlib
import os
import re
import sys
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from candor.project.git import GitError, git, repository_of

# What an interpreter may read of its prefix.
OWN_FOLDERS = ("lib", "lib64", "Python", "Python3", "Resources", "share/zoneinfo")


def project_environment(file: Path) -> Path | None:
    """That of the nearest project above the file. A member of a workspace has the workspace's."""
    repository = repository_of(file := Path(os.path.realpath(file)))
    folders = [f for f in file.parents if not repository or f.is_relative_to(repository)]
    marks = ("pyproject.toml", "setup.py", "requirements.txt", "manage.py", ".git")
    for folder in folders:
        if folder == file.parent or any(os.path.exists(folder / mark) for mark in marks):
            for environment in _environments_of(folder):
                if _is_sound(environment, repository or folder):
                    return environment
    return None


def base_of(environment: Path) -> Path | None:
    """The prefix of the Python from which it was made."""
    text = (environment / "pyvenv.cfg").read_text("utf-8", "replace")
    home = re.search(r"^home\s*=\s*(.+)", text, re.MULTILINE)
    return Path(home[1].strip()).parent if home else None


def version_order(folder: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", folder.name)]


def _environments_of(project: Path) -> Iterator[Path]:
    is_declared = os.path.isfile(project / "pyproject.toml")
    if is_declared and (chosen := os.environ.get("UV_PROJECT_ENVIRONMENT")):
        yield project / chosen
    yield from (project / ".venv", project / "venv")
    if is_declared:
        yield from _of_poetry(project)
        yield from _of_hatch(project)


def _of_poetry(project: Path) -> list[Path]:
    get = os.environ.get
    home = get("POETRY_CONFIG_DIR") or platformdirs.user_config_dir("pypoetry", False, roaming=True)
    settings = Path(home, "config.toml")
    cache = get("POETRY_CACHE_DIR") or _value(settings, "cache-dir")
    cache = cache or platformdirs.user_cache_dir("pypoetry", False)
    chosen = get("POETRY_VIRTUALENVS_PATH") or _value(settings, "virtualenvs", "path")
    store = Path((chosen or "{cache-dir}/virtualenvs").replace("{cache-dir}", cache)).expanduser()

    def preference(environment: Path) -> tuple[bool, list[int]]:
        name, _, version = environment.name.rpartition("-py")
        return version == _value(store / "envs.toml", name, "minor"), version_order(environment)

    found = store.glob(f"*-{_short_hash(os.path.normcase(project))}-py*")
    return sorted(found, key=preference, reverse=True)


def _of_hatch(project: Path) -> list[Path]:
    get = os.environ.get
    usual = platformdirs.user_config_path("hatch", False) / "config.toml"
    settings = Path(get("HATCH_CONFIG") or usual)
    data = get("HATCH_DATA_DIR") or _value(settings, "dirs", "data")
    data = data or platformdirs.user_data_dir("hatch", False)
    chosen = _value(settings, "dirs", "env", "virtual") or f"{data}/env/virtual"
    store = project / os.path.expanduser(os.path.expandvars(chosen))
    spelled = str(project).casefold() if sys.platform in ("win32", "darwin") else str(project)
    found = store.glob("*" if project in store.parents else f"*/{_short_hash(spelled)}/*")

    def preference(environment: Path) -> tuple[bool, bool, list[int]]:
        """The default one bears the project's name, but may lack what the tests need."""
        is_default = environment.name in (environment.parent.parent.name, project.name)
        return (environment / "bin/pytest").exists(), is_default, version_order(environment)

    return sorted((f for f in found if not f.name.endswith("-build")), key=preference, reverse=True)


def _short_hash(path: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(path)).digest()).decode()[:8]


def _value(file: Path, *keys: str) -> str:
    try:
        found: Any = tomllib.loads(file.read_text("utf-8"))
        for key in keys:
            found = found[key]
    except OSError, ValueError, LookupError, TypeError:
        return ""
    return found if isinstance(found, str) else ""


def _is_sound(environment: Path, workspace: Path) -> bool:
    """A workspace can hold any links, and the sandbox opens what an interpreter's lead to."""
    with suppress(OSError, ValueError, GitError):
        real, python = environment.resolve(), (environment / "bin/python").resolve()
        if not (os.path.isfile(real / "pyvenv.cfg") and os.access(python, os.X_OK)):
            return False
        own = [(real / name).resolve() for name in (*OWN_FOLDERS, "pyvenv.cfg", "bin")]
        bases = [base_of(real) or real, python.parent.parent]
        return (
            real.stat().st_uid in (0, os.getuid())
            and python.name.startswith(("python", "pypy"))
            and all(path.is_relative_to(real) for path in own)
            and all(b == real or _is_outside(b, workspace) for b in bases)
            and not _is_committed(environment, workspace)
        )
    return False


def _is_outside(path: Path, workspace: Path) -> bool:
    """A home folder may be a repository, and still holds the user's own Pythons."""
    is_home = workspace == Path.home().resolve()
    return path.is_absolute() and (is_home or not path.resolve().is_relative_to(workspace))


def _is_committed(environment: Path, workspace: Path) -> bool:
    if repository_of(workspace) is None or not environment.is_relative_to(workspace):
        return False
    # Some projects commit a placeholder in it.
    name = environment.relative_to(workspace).as_posix()
    parts = [name] if environment.is_symlink() else [f"{name}/bin", f"{name}/pyvenv.cfg"]
    return bool(git(workspace, "ls-files", "--", *(f":(literal){part}" for part in parts)))
