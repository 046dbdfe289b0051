"""The model process that a user's windows and commands share."""

import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import metadata
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from pathlib import Path

import psutil
import pytest
from local_support import batch, branch, tiny_model

import candor
from candor.core.errors import CancelledError, ModelError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import Table
from candor.core.target import Candidate, Probe
from candor.models.local import LocalModel
from candor.models.local.serving import jobs, process
from candor.models.local.serving.address import SERVER_MODULE, own_address, running
from harness import eventually, is_alive, open_function

# Far more than any test waits for.
ENDLESS = batch(branch(count=1, max_tokens=1), branch("plan", count=20_000, max_tokens=1000))
COMMAND = """if True:
    import sys
    from candor.core.sampling import Batch, Branch
    from candor.core.settings import Settings
    from candor.core.progress import ProgressMonitor
    from candor.models.local import LocalModel
    rows = (Branch("code", int(sys.argv[2]), 20, 1.0, "", {}.get, ""),)
    model = LocalModel(Settings(model=sys.argv[1]))
    for _ in model.draw(Batch("", 0, 0, "", "", rows), ProgressMonitor(print)):
        print("sample", flush=True)
"""


@pytest.fixture(scope="module")
def gpt2(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("gpt2"), "gpt2")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def draw(folder, request=None, monitor=None, **chosen):
    with closing(LocalModel(Settings(model=str(folder), **chosen))) as model:
        yield from model.draw(request or batch(), monitor or ProgressMonitor())


def command(folder, samples=1):
    return [sys.executable, "-c", COMMAND, str(folder), str(samples)]


def started_here():
    return [
        process.pid
        for process in psutil.process_iter(["ppid", "cmdline"])
        if process.info["ppid"] == os.getpid() and SERVER_MODULE in (process.info["cmdline"] or ())
    ]


def left_behind():
    return list(own_address().record.parent.iterdir())


def test_clients_that_start_at_once_share_one_process_and_later_ones_find_it_warm(gpt2):
    with ThreadPoolExecutor() as pool:
        first, *others = pool.map(lambda _: list(draw(gpt2)), range(3))
    assert others == [first, first]
    (server,) = running().values()
    assert server.nice() > psutil.Process().nice() or server.nice() == 19
    eventually(lambda: started_here() == [server.pid])
    assert subprocess.check_output(command(gpt2), text=True) == "sample\n"
    assert f"running, as {server.pid}" in LocalModel(Settings(model=str(gpt2))).describe(
        ProgressMonitor()
    )

    # Each request has its own limits.
    long = batch(message="x " * 1200)
    with pytest.raises(ModelError, match="context holds 1024"):
        list(draw(gpt2, long, context_tokens=1024))
    assert len(list(draw(gpt2, long))) == 3

    server.terminate()
    eventually(lambda: not is_alive(server))
    assert left_behind() == []


def test_each_client_can_stop_without_harming_another(gpt2):
    expected, addresses = list(draw(gpt2)), running()
    with ThreadPoolExecutor() as pool:
        with subprocess.Popen(command(gpt2, 20_000), stdout=subprocess.PIPE) as other:
            other.stdout.readline()
            reports = []
            patient = pool.submit(list, draw(gpt2, monitor=ProgressMonitor(reports.append)))
            eventually(lambda: reports)
            impatient = ProgressMonitor(lambda _: impatient.cancel())
            with pytest.raises(CancelledError):
                list(draw(gpt2, ENDLESS, impatient))
            assert other.poll() is None and not patient.done()
            other.kill()
        assert patient.result() == expected
    assert reports == ["Waiting for the model, which another request is using"]

    with closing(draw(gpt2, ENDLESS)) as samples:
        assert next(samples).kind == "code"
    assert list(draw(gpt2, monitor=ProgressMonitor(reports.append))) == expected
    assert len(reports) == 1
    assert running() == addresses


def test_a_conversion_goes_on_for_those_who_still_wait(tmp_path):
    llama, first, second = tiny_model(tmp_path / "llama"), [], []
    monitor = ProgressMonitor(first.append)
    with ThreadPoolExecutor() as pool:
        leaving = pool.submit(list, draw(llama, monitor=monitor, device="cpu"))
        eventually(lambda: first)

        def hear(message):
            second.append(message)
            if message.startswith("Converting"):
                monitor.cancel()

        assert len(list(draw(llama, monitor=ProgressMonitor(hear), device="cpu"))) == 3
    assert isinstance(leaving.exception(), CancelledError)
    assert second.count("Converting the model, once only: 0%") == 1


def test_another_model_takes_the_place_of_the_first(gpt2, tmp_path):
    mamba, expected, addresses = (
        tiny_model(tmp_path / "mamba", "mamba"),
        list(draw(gpt2)),
        running(),
    )
    assert list(draw(mamba)) != expected
    reports = []
    assert list(draw(gpt2, monitor=ProgressMonitor(reports.append))) == expected
    assert (reports, running()) == ([f"Loading {gpt2}"], addresses)


def test_an_idle_process_leaves_nothing_behind(gpt2):
    servers = [running().values() for _ in draw(gpt2, idle_minutes=1e-3)]
    (server,) = servers[0]
    eventually(lambda: not is_alive(server))
    assert left_behind() == []


def test_a_dead_or_frozen_process_costs_one_request(gpt2, monkeypatch):
    expected = list(draw(gpt2))
    with pytest.raises(ModelError, match=r"process ended .*Try again"):
        for _ in draw(gpt2, ENDLESS):
            for server in running().values():
                server.kill()
    assert left_behind()
    assert list(draw(gpt2)) == expected

    (server,) = running().values()
    server.suspend()
    with monkeypatch.context() as hasty:
        hasty.setattr(process, "_PATIENCE_SECONDS", 0.3)
        with pytest.raises(ModelError, match=r"stopped answering.*Try again"):
            list(draw(gpt2))
    eventually(lambda: not is_alive(server))
    # What a stale record names is no reason to end it.
    own_address().record.write_text(f'{{"pid": {os.getpid()}, "secret": "old"}}')
    assert not running()
    assert list(draw(gpt2)) == expected


def test_only_the_user_can_open_the_socket_and_only_with_the_secret(gpt2, runtime_folder):
    (runtime_folder / "candor").mkdir(exist_ok=True)
    (runtime_folder / "candor").chmod(0o755)
    expected, address = list(draw(gpt2)), own_address()
    assert stat.S_IMODE(Path(address.socket).parent.stat().st_mode) == 0o700
    assert stat.S_IMODE(address.record.stat().st_mode) == 0o600
    with pytest.raises(AuthenticationError):
        Client(address.socket, authkey=b"a guess")
    with Client(address.socket):  # One that never speaks holds up nobody.
        assert list(draw(gpt2)) == expected


@pytest.mark.parametrize("sandbox", ["native", "portable"])
def test_a_candidate_can_reach_neither_the_socket_nor_the_secret(gpt2, sandbox, monkeypatch):
    list(draw(gpt2))
    address = own_address()
    # Pyodide lies in the usual cache.
    monkeypatch.delenv("XDG_CACHE_HOME")
    attempts = {
        "return 1": True,
        f"import socket\nsocket.socket(socket.AF_UNIX).connect({address.socket!r})": False,
        f"return open({str(address.record)!r}).read()": False,
    }
    settings = Settings(interpreter=sys.executable, sandbox=sandbox)
    with closing(
        open_function("def f(): ...").open_sandbox(settings, ProgressMonitor())
    ) as sandbox:
        for body, returns in attempts.items():
            outcomes = Table(sandbox).fill(Candidate(body), [Probe("f()")]).values()
            assert any(outcome.kind == "returned" for outcome in outcomes) == returns


def test_other_code_gets_another_process_which_makes_way_when_asked(gpt2, tmp_path):
    copy = shutil.copytree(Path(candor.__file__).parent, tmp_path / "other" / "candor")
    with (copy / "__init__.py").open("a") as file:
        file.write("# Changed.\n")
    subprocess.check_output(command(gpt2), env=os.environ | {"PYTHONPATH": str(copy.parent)})
    ((address, other),) = running().items()
    assert address != own_address()
    assert jobs._dismiss_others()
    assert not is_alive(other)
    assert left_behind() == []


def test_without_pytorch_the_remedy_is_given_and_the_next_request_works(
    gpt2, tmp_path, monkeypatch
):
    def absent(name):
        raise metadata.PackageNotFoundError(name)

    with monkeypatch.context() as bare:
        bare.setattr(metadata, "version", absent)
        with pytest.raises(ModelError, match=r"torch is not installed.*pip install torch"):
            list(draw("never/fetched"))
    with monkeypatch.context() as broken:
        (tmp_path / "torch.py").write_text("raise ImportError('libtorch is missing')")
        broken.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{os.environ.get('PYTHONPATH', '')}")
        with pytest.raises(ModelError, match=r"libtorch is missing.*pip install torch"):
            list(draw(gpt2))
    eventually(lambda: not left_behind())
    assert len(list(draw(gpt2))) == 3


def test_a_socket_that_cannot_be_made_is_named(gpt2, tmp_path, monkeypatch):
    (long := tmp_path / ("x" * 120)).mkdir(0o700)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(long))
    with pytest.raises(ModelError, match=r"cannot listen at .*Set XDG_RUNTIME_DIR"):
        list(draw(gpt2))
    assert left_behind() == []
