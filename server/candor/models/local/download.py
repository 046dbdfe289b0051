"""Download a large file so that it can be resumed, which the hub's own client cannot."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx2
from filelock import FileLock, Timeout
from huggingface_hub import HfFileMetadata, constants, get_session
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from candor.core.progress import POLL_SECONDS, ProgressMonitor


def received(blob: Path) -> int:
    with suppress(OSError):
        return _part(blob).stat().st_size
    return 0


def fetch(
    url: str,
    file: HfFileMetadata,
    blob: Path,
    report: Callable[[int], None],
    monitor: ProgressMonitor,
) -> None:
    """Goes on from what an earlier call left. `report` hears the bytes so far, and may raise."""
    blob.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(blob.with_name(f"{blob.name}.lock"))
    while not lock.is_locked:
        # Another window may be at it, and then its progress is ours.
        report(received(blob))
        with suppress(Timeout):
            lock.acquire(POLL_SECONDS)
    try:
        while not blob.exists():
            before = received(blob)
            try:
                if not before or before < (file.size or 0):
                    _append(url, _part(blob), report)
                _finish(file, blob, is_resumed=bool(before))
            except httpx2.TransportError:
                monitor.check()
                if received(blob) <= before:
                    raise
    finally:
        lock.release()


def _part(blob: Path) -> Path:
    return blob.with_name(f"{blob.name}.incomplete")


def _append(url: str, part: Path, report: Callable[[int], None]) -> None:
    with part.open("ab") as output:
        rest = {"Range": f"bytes={output.tell()}-", "Accept-Encoding": "identity"}
        headers, patience = build_hf_headers() | rest, constants.HF_HUB_DOWNLOAD_TIMEOUT
        with get_session().stream("GET", url, headers=headers, timeout=patience) as reply:
            reply.raise_for_status()
            if reply.status_code != httpx2.codes.PARTIAL_CONTENT:
                output.seek(output.truncate(0))
            for piece in reply.iter_bytes():
                output.write(piece)
                output.flush()
                report(output.tell())


def _finish(file: HfFileMetadata, blob: Path, is_resumed: bool) -> None:
    """The hub names a large file by its SHA-256."""
    is_right = file.size in (None, received(blob))
    if is_right and is_resumed and re.fullmatch("[0-9a-f]{64}", blob.name):
        with _part(blob).open("rb") as data:
            is_right = hashlib.file_digest(data, "sha256").hexdigest() == blob.name
    if not is_right:
        _part(blob).unlink()
        raise OSError("what arrived is not the file that the hub lists")
    _part(blob).rename(blob)
