"""Which model `LocalModel` takes and how it gets it, with a hub of our own."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from huggingface_hub import constants
from local_hub import Hub
from local_support import batch, tiny_model

from candor.core.errors import CancelledError, ModelError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.models.local import LocalModel, auto, cached_model
from candor.models.local import hub as hub_client
from candor.models.local import model as client
from candor.models.local.serving.address import running
from candor.models.local.wording import gigabytes

PREFERRED, FALLBACK = (known.name for known in auto.AUTO)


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


@pytest.fixture(autouse=True)
def set_free_memory(monkeypatch):
    def set_to(gigabytes):
        monkeypatch.setattr(auto, "free_memory", lambda: gigabytes * 1e9)

    monkeypatch.setattr(auto, "usual_bytes_each", lambda: 1)
    set_to(16)
    return set_to


@pytest.fixture
def asked(monkeypatch):
    """The names that reach the model process, which is not started."""
    names = []
    monkeypatch.setattr(client, "ask", lambda _, request, __: names.append(request.name) or ())
    return names


def open_model(**chosen):
    return LocalModel(Settings(**chosen))


def test_importing_loads_no_heavy_library():
    code = "import sys, candor.models.local; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "transformers", "huggingface_hub", "numpy"} & set(loaded)


def test_auto_falls_back_downloads_converts_and_draws(hub, tmp_path, monkeypatch, capfd, caplog):
    served = hub.models[FALLBACK] = tiny_model(tmp_path / "served")
    (served / "pytorch_model.bin").write_text("never fetched")
    workspace = tmp_path / "workspace"
    for name in (PREFERRED, FALLBACK, "auto"):
        shutil.copytree(served, workspace / name)
    (workspace / "torch.py").write_text("raise SystemExit('the workspace ran code')")
    monkeypatch.chdir(workspace)
    monkeypatch.setenv("PYTHONPATH", ".")
    capfd.readouterr()
    model, reports = open_model(device="cpu"), []
    assert (model.name, cached_model(Settings())) == ("auto", None)
    assert f"{FALLBACK} is not downloaded yet" in model.describe(ProgressMonitor())
    assert not running()

    samples = list(model.draw(batch(), ProgressMonitor(reports.append)))

    assert sorted(sample.index for sample in samples) == [0, 1, 2]
    assert model.name == cached_model(Settings()) == FALLBACK
    assert f"Downloading {FALLBACK} (0.0 GB): 100%" in reports
    assert caplog.messages == [
        f"Fetching {FALLBACK}, 0.0 GB: the hub will not serve the better {PREFERRED}."
    ]
    assert not any(path.endswith(".bin") for path in hub.paths)
    assert capfd.readouterr() == ("", "")
    hub.paths.clear()
    assert "needs no download" in open_model().describe(ProgressMonitor())
    assert hub.paths == []


@pytest.mark.parametrize(
    ("free", "on_disk", "taken", "told"),
    [
        (16, [], PREFERRED, "0.0 GB: it is the best"),
        (4, [], FALLBACK, "needs 5.1 GB of memory, and 4.0 GB is free"),
        (16, [PREFERRED, FALLBACK], PREFERRED, None),
        (4, [PREFERRED, FALLBACK], FALLBACK, "needs 5.1 GB of memory, and 4.0 GB is free"),
        (4, [PREFERRED], FALLBACK, f"Fetching {FALLBACK}"),
        (4, [FALLBACK], FALLBACK, None),
        (1, [PREFERRED, FALLBACK], FALLBACK, "and 1.0 GB is free"),
    ],
)
def test_auto_takes_the_best_that_fits_and_says_why(
    hub, gpt2, set_free_memory, asked, caplog, free, on_disk, taken, told
):
    hub.models = {PREFERRED: gpt2, FALLBACK: gpt2}
    for name in on_disk:
        hub_client.obtain(name, ProgressMonitor())
    set_free_memory(free)
    assert cached_model(Settings()) == (taken if taken in on_disk else None)
    assert open_model().describe(ProgressMonitor()).startswith(taken)
    said_first = []
    list(
        open_model().draw(
            batch(), ProgressMonitor(lambda line: "%" in line and said_first.append(caplog.text))
        )
    )
    assert asked == [taken]
    assert told in caplog.text if told else not caplog.text
    assert taken in on_disk or told in said_first[0]


def test_whoever_has_the_smaller_model_keeps_it_and_is_told_once(hub, gpt2, asked, caplog):
    hub.models = {PREFERRED: gpt2, FALLBACK: gpt2}
    hub_client.obtain(FALLBACK, ProgressMonitor())
    hub.paths.clear()
    for _ in range(2):
        list(open_model().draw(batch(), ProgressMonitor()))
    (told,) = caplog.messages
    assert f"{PREFERRED} is right more often" in told and "6.2 GB" in told
    assert hub.paths == []
    list(open_model(model=PREFERRED).draw(batch(), ProgressMonitor()))
    list(open_model().draw(batch(), ProgressMonitor()))
    assert asked == [FALLBACK, FALLBACK, PREFERRED, PREFERRED]


def test_the_rounds_of_a_request_come_from_one_model(hub, gpt2, set_free_memory, asked):
    hub.models, model = {PREFERRED: gpt2, FALLBACK: gpt2}, open_model()
    for free in (4, 16):
        set_free_memory(free)
        list(model.draw(batch(), ProgressMonitor()))
        hub_client.obtain(PREFERRED, ProgressMonitor())
    assert asked == [FALLBACK, FALLBACK]


def test_too_little_memory_or_disk_is_said_before_any_download(
    hub, gpt2, set_free_memory, asked, monkeypatch
):
    hub.models, model, usage = {PREFERRED: gpt2}, open_model(), shutil.disk_usage(gpt2)
    set_free_memory(2)
    with pytest.raises(
        ModelError, match=r"needs about 3.1 GB of memory, and 2.0 GB is free. Close"
    ):
        list(model.draw(batch(), ProgressMonitor()))
    set_free_memory(16)
    with monkeypatch.context() as full:
        full.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1000))
        with pytest.raises(ModelError, match=r"it takes .* GB, and 0.0 GB is free.*free space in"):
            list(model.draw(batch(), ProgressMonitor()))
    assert not list(Path(constants.HF_HUB_CACHE).iterdir())
    list(model.draw(batch(), ProgressMonitor()))
    assert asked == [PREFERRED]


@pytest.mark.parametrize("file", ["src/setup.ts", "media/model.md"])
def test_the_extension_gives_the_same_sizes(file):
    text = (Path(__file__).parents[2] / "client-vscode" / file).read_text()
    for known in auto.AUTO:
        assert all(gigabytes(size) in text for size in (known.download, known.memory))


def test_a_killed_download_leaves_no_broken_model(hub, gpt2):
    hub.models["our/model"], hub.stall_on = gpt2, "model.safetensors"
    code = """if True:
        from candor.core.sampling import Batch
        from candor.core.settings import Settings
        from candor.core.progress import ProgressMonitor
        from candor.models.local import LocalModel
        model = LocalModel(Settings(model="our/model"))
        list(model.draw(Batch("", 0, 0, "", "", ()), ProgressMonitor()))
    """
    with subprocess.Popen([sys.executable, "-c", code]) as parent:
        has_stalled = hub.stalled.wait(60)
        parent.kill()
    assert has_stalled
    assert cached_model(Settings(model="our/model")) is None

    hub.release.set()
    fetched = hub_client.obtain("our/model", ProgressMonitor()).folder / "model.safetensors"
    assert fetched.read_bytes() == (gpt2 / "model.safetensors").read_bytes()
    assert not list(Path(constants.HF_HUB_CACHE).rglob("*.incomplete"))


def test_a_download_works_with_a_timeout_of_years(hub, gpt2, monkeypatch):
    hub.models["our/model"] = gpt2
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "1500000000")
    code = """if True:
        from candor.core.progress import ProgressMonitor
        from candor.models.local.hub import obtain
        obtain("our/model", ProgressMonitor())
    """
    subprocess.run([sys.executable, "-c", code], check=True)
    assert cached_model(Settings(model="our/model")) == "our/model"


@pytest.mark.parametrize("is_spoiled", [False, True])
def test_a_cancelled_download_is_not_a_model_and_is_resumed(hub, gpt2, is_spoiled):
    monitor = ProgressMonitor(lambda message: message.endswith(": 33%") and monitor.cancel())
    shutil.copytree(gpt2, large := Path(constants.HF_HUB_CACHE).with_name("large"))
    os.truncate(large / "model.safetensors", 30_000_000)
    hub.models["our/model"] = large
    with pytest.raises(CancelledError):
        hub_client.obtain("our/model", monitor)
    assert cached_model(Settings(model="our/model")) is None
    (part,) = Path(constants.HF_HUB_CACHE).rglob("*.incomplete")
    size = part.stat().st_size
    if is_spoiled:
        part.write_bytes(bytes(size))
        with pytest.raises(ModelError, match="not the file"):
            hub_client.obtain("our/model", ProgressMonitor())
    fetched = hub_client.obtain("our/model", ProgressMonitor()).folder / "model.safetensors"
    assert fetched.read_bytes() == (large / "model.safetensors").read_bytes()
    assert hub.resumed_at == [size]


def test_waiting_for_a_silent_hub_can_be_cancelled(hub):
    hub.stall_on, monitor = "/", ProgressMonitor()
    threading.Thread(target=lambda: hub.stalled.wait() and monitor.cancel(), daemon=True).start()
    with pytest.raises(CancelledError):
        list(open_model().draw(batch(), monitor))


def test_a_silent_hub_is_an_error_and_no_reason_to_fall_back(hub, monkeypatch):
    monkeypatch.setattr(hub_client, "_PATIENCE_SECONDS", 0.2)
    hub.stall_on = "/"
    with pytest.raises(ModelError, match=f"{PREFERRED} is not on this machine.*cannot be reached"):
        hub_client.obtain("auto", ProgressMonitor())


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("no/such-model", "does not have or will not serve no/such-model"),
        ("bad--name", "Check the name"),
        ("./no-such-folder", "There is no model in .*no-such-folder"),
        ("our/pickled", "no safetensors weights"),
    ],
)
def test_an_unknown_model_gives_one_line(hub, tmp_path, capfd, name, message):
    (tmp_path / "pytorch_model.bin").touch()
    hub.models["our/pickled"] = tmp_path
    model = open_model(model=name)
    with pytest.raises(ModelError, match=message):
        list(model.draw(batch(), ProgressMonitor()))
    with pytest.raises(ModelError, match=message):
        model.describe(ProgressMonitor())
    assert cached_model(Settings(model=name)) is None
    assert capfd.readouterr() == ("", "")
