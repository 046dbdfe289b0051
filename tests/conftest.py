import os
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

# As in the model process: PyTorch's spinning threads crawl when other tests share the cores.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def end_model_processes(runtime_folder):
    """They leave their parent's session, but each names its record in that folder."""
    for process in psutil.process_iter(["cmdline"]):
        if any(part.startswith(f"{runtime_folder}/") for part in process.info["cmdline"] or ()):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    for file in runtime_folder.glob("candor/*"):
        file.unlink(missing_ok=True)


@pytest.fixture(scope="session", autouse=True)
def runtime_folder():
    """Keeps the tests' model processes apart from the user's. A socket's path must be short."""
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_RUNTIME_DIR", folder)
        yield Path(folder)
        # One that was only starting when its test ended had no files yet.
        end_model_processes(Path(folder))


@pytest.fixture(autouse=True)
def no_model_process_is_left(runtime_folder):
    yield
    if any(runtime_folder.glob("candor/*")):
        end_model_processes(runtime_folder)


@pytest.fixture(autouse=True)
def own_settings_and_state(monkeypatch, tmp_path_factory):
    for name in list(os.environ):
        if name.startswith("CANDOR_") and not name.startswith("CANDOR_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
    # Tests of the symbolic search turn it on.
    monkeypatch.setenv("CANDOR_PROOF_SECONDS", "0")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
