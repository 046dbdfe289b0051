"""Free memory under a container's limit, and leaving a GPU. Both are stand-ins."""

from dataclasses import replace

import pytest
import torch
from local_support import batch, branch, tiny_model

from candor.core.errors import ModelError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.models.local import memory
from candor.models.local.loading import load_engine
from candor.models.local.serving import resident
from candor.models.local.serving.messages import Request
from candor.models.local.serving.resident import Resident

MB = 1_000_000
V1 = {
    "memory.limit_in_bytes": 300 * MB,
    "memory.usage_in_bytes": 250 * MB,
    "memory.stat": f"active_file 1\ntotal_active_file {20 * MB}\ntotal_inactive_file {30 * MB}\n",
}
V2 = {
    "memory.max": 300 * MB,
    "memory.current": 250 * MB,
    "memory.stat": f"anon 5\nactive_file {20 * MB}\ninactive_file {30 * MB}\n",
}


@pytest.mark.parametrize(
    ("own", "groups"),
    [
        ("0::/", {"": V2}),
        ("0::/slice/job", {"slice": V2, "slice/job": V2 | {"memory.max": "max"}}),
        ("0::/slice/job", {"slice": V2 | {"memory.max": 900 * MB}, "slice/job": V2}),
        ("5:cpu,cpuacct:/\n4:memory:/docker/unseen\n0::/", {"memory": V1}),
    ],
)
def test_a_containers_limit_counts_and_its_file_cache_is_free(own, groups, tmp_path, monkeypatch):
    for group, files in groups.items():
        (tmp_path / group).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (tmp_path / group / name).write_text(str(content))
    (tmp_path / "own").write_text(own + "\n")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    assert memory.free_memory() == 100 * MB


@pytest.fixture(scope="module")
def gpt2(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("gpt2"), "gpt2")


def too_small(monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (100 * MB, 100 * MB))
    return "it needs about 0.5 GB, and 0.1 GB is free"


def refuses_the_weights(monkeypatch):
    def refuse(*_):
        raise RuntimeError("CUDA error: no kernel image is available\nMore lines.")

    monkeypatch.setattr(torch.nn.Module, "to", refuse)
    return "no kernel image is available"


def failing_later(monkeypatch, fail):
    def load(folder, settings, monitor):
        engine = load_engine(folder, replace(settings, device="cpu"), monitor)
        usual, steps = engine.decoder.logits, iter(range(5, 0, -1))
        if settings.device == "cuda":
            engine.decoder.logits = lambda *args: (
                usual(*args) if next(steps, 0) else fail(usual(*args))
            )
        return engine

    monkeypatch.setattr(resident, "load_engine", load)


def runs_out_of_memory(monkeypatch):
    def fail(_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    failing_later(monkeypatch, fail)
    return "out of memory"


def overflows(monkeypatch):
    failing_later(monkeypatch, lambda logits: logits * torch.nan)
    return "not a number"


@pytest.mark.parametrize("fault", [too_small, refuses_the_weights, runs_out_of_memory, overflows])
def test_auto_leaves_a_failing_gpu_and_a_chosen_one_is_an_error(fault, gpt2, monkeypatch, caplog):
    def draw(model, device):
        rows = batch(branch(count=1, max_tokens=2), branch("plan"))
        request = Request(
            "tiny", gpt2, Settings(device=device, threads=torch.get_num_threads()), rows
        )
        return list(model.draw(request, ProgressMonitor(), ProgressMonitor()))

    expected, model = draw(Resident(), "cpu"), Resident()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda _: False)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (9000 * MB, 9000 * MB))
    cause = fault(monkeypatch)
    with pytest.raises(ModelError, match=f"{cause}.*Set device to auto or cpu"):
        draw(model, "cuda")
    assert draw(model, "auto") == draw(model, "auto") == expected
    (told,) = caplog.messages
    assert told.startswith("Using the CPU") and cause in told
