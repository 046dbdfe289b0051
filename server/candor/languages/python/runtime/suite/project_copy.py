"""A snapshot of a project, copied into the sandbox's scratch folder."""

import os
import re
import shutil
import tokenize
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from candor.languages.python.runtime.suite.snapshot import Snapshot
from candor.sandbox.keeper import remove

# pytest reads or writes these by itself, and passes over a package's record that is missing.
_NEVER_LINKED = re.compile(
    r"conftest\.py|__pycache__|\.pytest.*|\.hypothesis|pyproject\.toml|tox\.ini|setup\.cfg"
    r"|.*\.(?:egg|dist)-info"
)


class ProjectCopy:
    """Tests may write where they like in it, and the next `write` undoes that."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        # Each file's digest, and its status when we had written it.
        self._written: dict[str, tuple[str, object]] = {}

    def write(self, snapshot: Snapshot) -> None:
        folders = {parent for name in snapshot.paths for parent in Path(name).parents}
        intact = self._swept(Path(), folders, snapshot)
        for folder in sorted(folders):
            (self._scratch / folder).mkdir(exist_ok=True)
        for name in snapshot.paths.keys() - intact:
            path, copy = snapshot.paths[name], self._scratch / name
            with suppress(FileNotFoundError):
                if path in snapshot.texts:
                    copy.write_bytes(_encoded(snapshot.texts[path]))
                else:
                    shutil.copyfile(path, copy)
                self._written[name] = snapshot.digests[name], _status(copy)
        absent = snapshot.absent.union(*(path.parents for path in snapshot.absent))
        for folder in folders:
            self._link_the_rest(snapshot.root / folder, self._scratch / folder, absent)

    def _swept(self, folder: Path, wanted: set[Path], snapshot: Snapshot) -> set[str]:
        """Keeps only files that are as we wrote them, so that no write can follow a link."""
        intact: set[str] = set()
        for entry in list(os.scandir(self._scratch / folder)):
            name = (folder / entry.name).as_posix()
            if entry.is_dir(follow_symlinks=False) and folder / entry.name in wanted:
                os.chmod(entry, 0o700)
                intact |= self._swept(folder / entry.name, wanted, snapshot)
            elif self._written.get(name) == (snapshot.digests.get(name), _status(Path(entry))):
                intact.add(name)
            else:
                remove(entry.path)
        return intact

    def _link_the_rest(self, folder: Path, copy: Path, absent: frozenset[Path]) -> None:
        """A test that follows such a link is refused, which shows that the sandbox is to blame."""
        with suppress(OSError):
            for name in set(os.listdir(folder)).difference(os.listdir(copy)):
                if not (_NEVER_LINKED.fullmatch(name) or folder / name in absent):
                    (copy / name).symlink_to(folder / name)


def _status(path: Path) -> object:
    """No process can set back the time of a change."""
    status = path.lstat()
    return status.st_ino, status.st_mode, status.st_size, status.st_ctime_ns


def _encoded(text: str) -> bytes:
    """As its coding line says."""
    encoding, _ = tokenize.detect_encoding(BytesIO(text.encode("ascii", "replace")).readline)
    return text.encode(encoding, "backslashreplace")
