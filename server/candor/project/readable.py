"""The project's files that code in the sandbox may read."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from candor.project.git import GitError, git, names_in, repository_of
from candor.project.ignored import walk
from candor.project.pytest_settings import FILES as SETTINGS_FILES

LARGEST_FILE_BYTES = 16_000_000
MOST_BYTES = 100_000_000
MOST_FILES = 20_000

_CODE = re.compile(r".+\.(?:pyi?|[cm]?[jt]sx?)")
_GENERATED = re.compile(r"__pycache__|node_modules|(?:site|dist)-packages|\.\w+_cache|\.[nt]ox")
_SECRET_FOLDER = re.compile(r"\.(?:ssh|aws|azure|gnupg|kube|docker|secrets?)", re.IGNORECASE)
_SECRET_FILE = re.compile(
    r"(?!.*\.(?:example|sample|template|dist)$)(?:"
    r"\.env.*|.*\.env|\.flaskenv|[._]netrc|\.(?:npmrc|pypirc|pgpass|htpasswd)|kubeconfig"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|.*\.(?:key|p8|p12|pfx|ppk|jks|keystore|kdbx)"
    r"|.*\.tf(?:vars|state).*"
    r"|(?:.*[-_. ])?(?:secrets?|credentials?|passwords?|api[-_]?keys?)(?:[-_. ].*)?"
    r"|\.?tokens?(?:\.(?:txt|json|pickle))?)",
    re.IGNORECASE | re.DOTALL,
)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY")


def readable_files(root: Path, code: str | None = None) -> list[Path]:
    """Sorted paths under `root`: tracked files, package data, source files and pytest's settings.

    Where git tracks nothing, all that is not hidden counts as tracked, or only what `code` names.
    Left out are ignored files, secrets, environments, links that lead to anything but a readable
    file, and files over `LARGEST_FILE_BYTES`. Past `MOST_FILES` or `MOST_BYTES`, source is kept,
    and then the smallest.
    """
    try:
        sizes = dict(_own_files(root, code))
    except GitError:
        return []
    real_root = root.resolve()
    ends = {real_root / path.relative_to(root) for path in sizes if not path.is_symlink()}
    found, room = list[Path](), MOST_BYTES
    for path in sorted(sizes, key=lambda path: (not is_code(path), sizes[path], path)):
        if len(found) == MOST_FILES or sizes[path] > min(room, LARGEST_FILE_BYTES):
            continue
        end = path.resolve() if path.is_symlink() else None
        if (end is None or end in ends) and not _holds_key(end or path):
            room -= sizes[path]
            found.append(path)
    return sorted(found)


def is_code(path: Path) -> bool:
    return bool(_CODE.fullmatch(path.name))


def names_in_code(code: str) -> set[str]:
    """The parts of its strings, its words with a dot, and `*.json` for `f"{name}.json"`."""
    strings = re.findall(r"""(?=["']([^"'\n]+)["'])""", code)
    paths = [*strings, *re.findall(r"[\w./-]+\.\w+", code)]
    suffixes = re.findall(r"""[*}"'](\.\w+)["']""", code)
    return {part for path in paths for part in path.split("/")} | {f"*{end}" for end in suffixes}


def _own_files(root: Path, code: str | None) -> Iterator[tuple[Path, int]]:
    """With their sizes."""
    tracked_in = cache(_tracked)
    repository = repository_of(real_root := root.resolve())
    is_tracking = repository and any(p.is_relative_to(real_root) for p in tracked_in(repository))
    # These hold far more than a project.
    is_shared = Path.home().resolve().is_relative_to(real_root) or (
        real_root == Path(tempfile.gettempdir()).resolve()
    )

    names = names_in_code(code or "")

    def is_likely_own(path: Path) -> bool:
        """Where git does not tell."""
        if code is None:
            return not is_shared
        return not names.isdisjoint([*path.relative_to(real_root).parts, f"*{path.suffix}"])

    @cache
    def is_in_package(folder: Path) -> bool:
        if (folder / "__init__.py").is_file():
            return True
        return folder != real_root and is_in_package(folder.parent)

    @cache
    def tracked_around(folder: Path) -> frozenset[Path]:
        nearest = repository_of(folder) if is_tracking else None
        return tracked_in(nearest) if nearest else frozenset()

    def is_wanted(entry: os.DirEntry[str]) -> bool:
        if not entry.is_dir(follow_symlinks=False):
            return bool(_CODE.fullmatch(entry.name)) or not _SECRET_FILE.fullmatch(entry.name)
        if is_shared and not (is_in_package(folder := Path(entry.path)) or is_likely_own(folder)):
            return False
        return _is_own_folder(entry) and bool(is_tracking or entry.name[0] != ".")

    for path, entry in walk(root, is_wanted):
        real = Path(entry.path)
        is_hidden = f"{os.sep}." in entry.path[len(str(real_root)) :]
        is_own = is_code(real) or is_in_package(real.parent)
        is_own = is_own or (not is_tracking and is_likely_own(real))
        is_listed = real.name in SETTINGS_FILES or real in tracked_around(real.parent)
        with suppress(OSError):
            if (is_listed or (is_own and not is_hidden)) and entry.is_file():
                yield path, entry.stat().st_size


def _is_own_folder(entry: os.DirEntry[str]) -> bool:
    if _GENERATED.fullmatch(entry.name) or _SECRET_FOLDER.fullmatch(entry.name):
        return False
    if entry.name.lower() in ("secrets", "credentials"):
        return os.path.exists(f"{entry.path}/__init__.py")
    return not any(os.path.exists(f"{entry.path}/{mark}") for mark in ("pyvenv.cfg", "conda-meta"))


def _tracked(repository: Path) -> frozenset[Path]:
    return frozenset(repository / name for name in names_in(git(repository, "ls-files", "-z")))


def _holds_key(path: Path) -> bool:
    """Also true of a file that cannot be read."""
    try:
        return _has_key(path, path.stat().st_ctime_ns)
    except OSError:
        return True


@lru_cache(maxsize=2 * MOST_FILES)
def _has_key(path: Path, _changed: int) -> bool:
    """Code is opened too, since the MCP server hides a file by refusing to open it."""
    with path.open("rb") as file:
        return not is_code(path) and bool(_PRIVATE_KEY.search(file.read()))
