"""Where a user's model processes are found: files in a folder that only that user can open."""

import hashlib
import json
import os
import secrets
import stat
import sys
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

import psutil
from platformdirs import RuntimeDirWarning, user_cache_path, user_runtime_path

import candor
from candor.core.errors import ModelError
from candor.models.local.wording import brief

SERVER_MODULE = "candor.models.local.serving.server"

warnings.filterwarnings("ignore", category=RuntimeDirWarning)


@dataclass(frozen=True)
class Address:
    # Holds the process's id, and a secret that both ends prove before anything is unpickled.
    record: Path

    @property
    def socket(self) -> str:
        if sys.platform == "win32":
            return rf"\\.\pipe\candor-{self.record.stem}"
        return str(self.record.with_suffix(".sock"))

    @property
    def lock(self) -> Path:
        return self.record.with_suffix(".lock")

    def claim(self) -> bytes:
        """For the holder of the lock. Clears what a killed process left, and gives the secret."""
        self.clear()
        secret = secrets.token_hex()
        self.record.touch(0o600)
        self.record.write_text(json.dumps({"pid": os.getpid(), "secret": secret}))
        return secret.encode()

    def clear(self) -> None:
        self.record.with_suffix(".sock").unlink(missing_ok=True)
        self.record.unlink(missing_ok=True)

    def secret(self) -> bytes:
        return str(json.loads(self.record.read_bytes())["secret"]).encode()

    def process(self) -> psutil.Process | None:
        with suppress(OSError, ValueError, KeyError, TypeError, psutil.Error):
            process = psutil.Process(json.loads(self.record.read_bytes())["pid"])
            # A dead process's id may have passed to another program.
            if process.cmdline()[-2:] == [SERVER_MODULE, str(self.record)]:
                return process
        return None


def own_address() -> Address:
    """Processes are shared only where any of them would give the same samples."""
    places = (user_cache_path("candor"), os.environ.get("CUDA_VISIBLE_DEVICES"))
    key = repr((_code_digest(), library_versions(), places))
    try:
        folder = _folder()
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if stat.S_IMODE(folder.stat().st_mode) != 0o700:
            folder.chmod(0o700)
    except OSError as error:
        raise ModelError(
            f"There is no private folder for the model's socket ({brief(error)}). Set "
            "XDG_RUNTIME_DIR to a folder that only you can open."
        ) from error
    return Address(folder / f"{hashlib.sha256(key.encode()).hexdigest()[:12]}.json")


def running() -> dict[Address, psutil.Process]:
    """The user's model processes, of any version."""
    with suppress(OSError):
        addresses = map(Address, _folder().glob("*.json"))
        return {address: process for address in addresses if (process := address.process())}
    return {}


def _folder() -> Path:
    return user_runtime_path("candor", ensure_exists=True)


@cache
def _code_digest() -> str:
    """Of the whole package, since a request names functions that say where its samples end."""
    digest = hashlib.sha256()
    for file in sorted(Path(candor.__file__).parent.rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()


def library_versions() -> list[str]:
    try:
        return [metadata.version(library) for library in ("torch", "transformers")]
    except metadata.PackageNotFoundError as error:
        raise missing_library(f"{error.name} is not installed") from error


def missing_library(cause: str) -> ModelError:
    return ModelError(
        f"A local model needs PyTorch and transformers, and {cause}. Run `{sys.executable} -m pip "
        "install torch transformers`, or set an endpoint. PyTorch has no build for Intel Macs."
    )
