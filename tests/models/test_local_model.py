"""`LocalModel` and its process, with a hub of our own."""

import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
import pytest
from huggingface_hub import constants
from local_hub import Hub
from local_support import batch, branch, tiny_model

from candor.core.errors import CancelledError, ModelError
from candor.core.settings import Settings
from candor.core.watch import Watch
from candor.models.local import LocalModel, cached_model
from candor.models.local import hub as hub_client
from candor.models.local.source import AUTO

PREFERRED, FALLBACK = AUTO
# Far more than any test waits for.
ENDLESS = batch(branch(count=1, max_tokens=1), branch("plan", count=20_000, max_tokens=1000))


@pytest.fixture(scope="module")
def gpt2(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("gpt2"), "gpt2")


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    server = Hub()
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    files = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    yield server
    server.stop()


@pytest.fixture
def open_model():
    with ExitStack() as stack:
        yield lambda **chosen: stack.enter_context(closing(LocalModel(Settings(**chosen))))


def workers(parent=None):
    running = (c for c in psutil.Process(parent).children() if c.status() != psutil.STATUS_ZOMBIE)
    return [child for child in running if "candor.models.local.worker" in child.cmdline()]


def ends(process):
    """A process whose parent was killed may stay a zombie."""
    for _ in range(600):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        threading.Event().wait(0.05)
    return False


def test_importing_loads_no_heavy_library():
    code = "import sys, candor.models.local; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "transformers", "huggingface_hub", "numpy"} & set(loaded)


def test_auto_falls_back_downloads_converts_and_draws(
    hub, open_model, tmp_path, monkeypatch, capfd
):
    served = hub.models[FALLBACK] = tiny_model(tmp_path / "served")
    (served / "pytorch_model.bin").write_text("never fetched")
    workspace = tmp_path / "workspace"
    for name in (*AUTO, "auto"):
        shutil.copytree(served, workspace / name)
    (workspace / "torch.py").write_text("raise SystemExit('the workspace ran code')")
    monkeypatch.chdir(workspace)
    monkeypatch.setenv("PYTHONPATH", ".")
    capfd.readouterr()
    model, reports = open_model(device="cpu"), []
    assert (model.name, cached_model(Settings())) == ("auto", None)
    assert not workers()
    assert f"{FALLBACK} is not downloaded yet" in model.describe(Watch())

    samples = list(model.draw(batch(), Watch(reports.append)))

    assert sorted(sample.index for sample in samples) == [0, 1, 2]
    assert model.name == cached_model(Settings()) == FALLBACK
    assert f"Downloading {FALLBACK} (0.0 GB): 100%" in reports
    assert not any(path.endswith(".bin") for path in hub.paths)
    assert capfd.readouterr() == ("", "")
    hub.paths.clear()
    assert "needs no download" in open_model().describe(Watch())
    assert hub.paths == []


def test_stopping_one_draw_frees_the_model_and_a_crash_costs_only_one(gpt2, open_model):
    model = open_model(model=str(gpt2))
    expected = list(model.draw(batch(), Watch()))
    (worker,) = workers()
    assert worker.nice() > psutil.Process().nice() or worker.nice() == 19

    with closing(model.draw(ENDLESS, Watch())) as samples:
        assert next(samples).kind == "code"
    watch = Watch()
    with pytest.raises(CancelledError):
        for _ in model.draw(ENDLESS, watch):
            watch.cancel()
    with pytest.raises(ModelError, match="context holds"):
        list(model.draw(batch(message="x " * 5000), Watch()))
    with ThreadPoolExecutor() as pool:
        at_once = pool.map(lambda _: list(model.draw(batch(), Watch())), range(3))
    assert list(at_once) == [expected] * 3
    assert workers() == [worker]

    with pytest.raises(ModelError, match=r"process ended .*Try again"):
        for count, _ in enumerate(model.draw(ENDLESS, Watch())):
            if count == 0:
                worker.kill()
    assert list(model.draw(batch(), Watch())) == expected
    model.close()
    assert not workers()


def test_the_process_ends_when_idle_and_returns_when_asked(hub, gpt2, open_model):
    hub.models["our/model"], hub.stall_on = gpt2, "/api/"
    model = open_model(model="our/model", idle_minutes=1e-5)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(model.describe, Watch())
        hub.stalled.wait()
        (worker,) = workers()
        hub.release.set()
    assert "not downloaded yet" in answer.result()
    assert ends(worker)
    assert model.describe(Watch()) == answer.result()


def test_a_killed_parent_takes_the_process_along_and_leaves_no_broken_model(hub, gpt2):
    hub.models["our/model"], hub.stall_on = gpt2, "model.safetensors"
    code = """if True:
        from candor.core.sampling import Batch
        from candor.core.settings import Settings
        from candor.core.watch import Watch
        from candor.models.local import LocalModel
        list(LocalModel(Settings(model="our/model")).draw(Batch("", 0, 0, "", "", ()), Watch()))
    """
    with subprocess.Popen([sys.executable, "-c", code]) as parent:
        hub.stalled.wait()
        (worker,) = workers(parent.pid)
        parent.kill()
    assert ends(worker)
    assert cached_model(Settings(model="our/model")) is None

    parts = list(Path(constants.HF_HUB_CACHE).rglob("*.incomplete"))
    for part in parts:
        os.utime(part, (0, 0))
    hub.release.set()
    fetched = hub_client.obtain("our/model", Watch()).folder / "model.safetensors"
    assert fetched.read_bytes() == (gpt2 / "model.safetensors").read_bytes()
    assert parts and not any(part.exists() for part in parts)


def test_a_cancelled_download_is_not_a_model(hub, gpt2):
    watch = Watch(lambda message: message.endswith(": 33%") and watch.cancel())
    shutil.copytree(gpt2, large := Path(constants.HF_HUB_CACHE).with_name("large"))
    os.truncate(large / "model.safetensors", 3 * constants.DOWNLOAD_CHUNK_SIZE)
    hub.models["our/model"] = large
    with pytest.raises(CancelledError):
        hub_client.obtain("our/model", watch)
    assert cached_model(Settings(model="our/model")) is None
    assert not list(Path(constants.HF_HUB_CACHE).rglob("*.incomplete"))


def test_waiting_for_a_silent_hub_can_be_cancelled(hub, open_model):
    hub.stall_on, watch = "/", Watch()
    threading.Thread(target=lambda: hub.stalled.wait() and watch.cancel(), daemon=True).start()
    with pytest.raises(CancelledError):
        list(open_model().draw(batch(), watch))


def test_a_silent_hub_is_an_error_and_no_reason_to_fall_back(hub, monkeypatch):
    monkeypatch.setattr(hub_client, "_PATIENCE_SECONDS", 0.2)
    hub.stall_on = "/"
    with pytest.raises(ModelError, match=f"{PREFERRED} is not on this machine.*cannot be reached"):
        hub_client.obtain("auto", Watch())


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("no/such-model", "does not have or will not serve no/such-model"),
        ("bad--name", "Check the name"),
        ("./no-such-folder", "There is no model in .*no-such-folder"),
        ("our/pickled", "no safetensors weights"),
    ],
)
def test_an_unknown_model_gives_one_line(hub, open_model, tmp_path, capfd, name, message):
    (tmp_path / "pytorch_model.bin").touch()
    hub.models["our/pickled"] = tmp_path
    model = open_model(model=name)
    with pytest.raises(ModelError, match=message):
        list(model.draw(batch(), Watch()))
    with pytest.raises(ModelError, match=message):
        model.describe(Watch())
    assert cached_model(Settings(model=name)) is None
    assert capfd.readouterr() == ("", "")
