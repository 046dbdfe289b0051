"""Read a source file, and write it back changing no byte but those of the edits."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from candor.core.errors import InputError
from candor.core.text import Edit, apply_keeping_line_ends, with_lf

LARGEST_BYTES = 20_000_000


class Decoding(Protocol):
    """A language's rule for reading its files."""

    @property
    def name(self) -> str: ...

    def encoding_of(self, data: bytes) -> str: ...


@dataclass(frozen=True)
class SourceFile:
    path: Path
    data: bytes
    encoding: str

    @classmethod
    def read(cls, path: Path, language: Decoding) -> SourceFile:
        if os.path.exists(path) and not os.path.isfile(path):
            raise InputError(f"{path} is not a regular file. Give a source file.")
        data = read_bytes(path)
        if b"\0" in data:
            raise InputError(f"{path} is binary or UTF-16, not {language.name}. Save it as UTF-8.")
        try:
            encoding = language.encoding_of(data)
            data.decode(encoding)
        except (SyntaxError, UnicodeError, LookupError) as error:
            raise InputError(
                f"Cannot decode {path} ({error}). Save it as UTF-8, or declare its encoding in "
                "a coding line."
            ) from error
        return cls(path, data, encoding)

    @property
    def text(self) -> str:
        return with_lf(self.data.decode(self.encoding))

    def edited(self, edits: Sequence[Edit]) -> SourceFile:
        original = self.data.decode(self.encoding)
        try:
            if original.encode(self.encoding) != self.data:
                raise UnicodeError("its bytes would not come back the same")
            data = apply_keeping_line_ends(original, edits).encode(self.encoding)
        except UnicodeError as error:
            raise InputError(
                f"The new code cannot be saved in {self.encoding}, the encoding of {self.path} "
                f"({error}). Save the file as UTF-8."
            ) from error
        return SourceFile(self.path, data, self.encoding)

    def replace_with(self, new: SourceFile) -> None:
        """Wholly or not at all, and only if the file is still as it was read."""
        if read_bytes(self.path) != self.data:
            raise InputError(f"{self.path} changed meanwhile, so it was left alone. Run again.")
        real = self.path.resolve()
        if not os.access(real, os.W_OK):
            raise InputError(f"{self.path} is read-only. Make it writable, or leave out --write.")
        try:
            if real.stat().st_nlink > 1:
                _overwrite(real, self.data, new.data)
                return
            with tempfile.TemporaryDirectory(prefix=".candor-", dir=real.parent) as folder:
                fresh = Path(folder, real.name)
                fresh.write_bytes(new.data)
                shutil.copymode(real, fresh)
                if hasattr(os, "geteuid") and os.geteuid() == 0:
                    os.chown(fresh, real.stat().st_uid, real.stat().st_gid)
                fresh.replace(real)
        except OSError as error:
            raise InputError(
                f"Cannot write {self.path}: {error.strerror}. Check its folder's permissions."
            ) from error


def _overwrite(path: Path, old: bytes, new: bytes) -> None:
    """In place, so that its other names follow. Until that is done, a copy holds the old text."""
    handle, name = tempfile.mkstemp(".orig", f"{path.name}.", path.parent)
    os.close(handle)
    copy = Path(name)
    try:
        _fill(copy, old)
    except BaseException:
        copy.unlink()
        raise
    try:
        _fill(path, new)
    except BaseException:
        try:
            _fill(path, old)
        except OSError as error:
            raise InputError(
                f"Cannot write {path}: {error.strerror}. Its text is kept in {copy}."
            ) from error
        copy.unlink()
        raise
    copy.unlink()


def _fill(path: Path, data: bytes) -> None:
    """Without emptying it first, so that on a full disk it keeps the room that it has."""
    with path.open("r+b") as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())


def _without_waiting(path: str, flags: int) -> int:
    """A pipe that nobody writes to reads as empty."""
    if os.name == "nt":
        return os.open(path, flags)
    handle = os.open(path, flags | os.O_NONBLOCK)
    os.set_blocking(handle, True)
    return handle


def read_bytes(path: Path) -> bytes:
    try:
        with open(path, "rb", opener=_without_waiting) as file:
            data = file.read(LARGEST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(data) > LARGEST_BYTES:
        raise InputError(f"{path} is larger than {LARGEST_BYTES // 10**6} MB. Give a smaller file.")
    return data
