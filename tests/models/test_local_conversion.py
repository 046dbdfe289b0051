"""The int8 conversion, its cache, and loading without it."""

import json
import math
import shutil
import warnings

import pytest
import torch
from local_support import CODE, batch, tiny_model
from transformers import AutoModelForCausalLM

from candor.core.errors import CancelledError, ModelError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.models.local import loading
from candor.models.local.loading import load_engine
from candor.models.local.weights import checkpoint, conversion, converted, kernels
from candor.models.local.weights.conversion import mean_divergence
from candor.models.local.weights.kernels import Kernel, usable_kernels
from candor.models.local.weights.linears import linear_groups

KERNELS = usable_kernels()
# What a processor with VNNI computes: the whole range, and sums that never saturate.
EXACT = Kernel("exact", 127)
CPU = Settings(device="cpu", threads=1)
needs_int8 = pytest.mark.skipif(not KERNELS, reason="no int8 kernel works on this processor")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(converted, "user_cache_path", lambda _: tmp_path / "cache")
    # Any kernel will do, and timing them all takes a second.
    monkeypatch.setattr(loading, "fastest_kernel", lambda: next(iter(KERNELS), None))
    threads = torch.get_num_threads()
    yield tmp_path / "cache"
    torch.set_num_threads(threads)


@pytest.fixture
def llama(tmp_path):
    return tiny_model(tmp_path / "llama")


@torch.inference_mode()
def divergence(engine, folder):
    ids = engine.text.encode(CODE, CODE)
    engine.decoder.begin([], ProgressMonitor())
    logits = engine.decoder.logits([ids[: end + 1] for end in range(len(ids))], ProgressMonitor())
    stock = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    return mean_divergence(stock(torch.tensor([ids])).logits[0], logits)


def pack_exactly(weight, scales, limit):
    whole, factors = weight.double(), scales.clone()
    return lambda rows: (rows.round().double() @ whole.T).float() * factors


def precise_layers(folder):
    groups = linear_groups(AutoModelForCausalLM.from_pretrained(folder))
    return groups.keys() - {file.stem for file in converted.conversion_path(folder).iterdir()}


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.name)
@pytest.mark.parametrize("family", ["llama", "qwen2", "qwen3", "smollm3", "granite"])
def test_a_converted_model_stays_close(family, kernel, tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "fastest_kernel", lambda: kernel)
    folder = tiny_model(tmp_path / family, family)
    assert 1e-6 < divergence(load_engine(folder, CPU, ProgressMonitor()), folder) < 0.02
    assert len(precise_layers(folder)) < 5


@pytest.mark.parametrize("kernel", [*KERNELS, EXACT], ids=lambda kernel: kernel.name)
def test_measurement_finds_the_layer_that_int8_would_ruin(kernel, tmp_path, monkeypatch):
    def add_cancelling_giants(model):
        mlp = model.model.layers[1].mlp
        mlp.gate_proj.weight[100] = mlp.gate_proj.weight[0]
        mlp.up_proj.weight[100] = mlp.up_proj.weight[0]
        giant = 30_000 * torch.randn(128).sign()
        mlp.down_proj.weight[:, 0], mlp.down_proj.weight[:, 100] = giant, -giant

    monkeypatch.setitem(kernels._PACKERS, EXACT.name, pack_exactly)
    monkeypatch.setattr(loading, "fastest_kernel", lambda: kernel)
    with monkeypatch.context() as unchecked:
        unchecked.setattr(conversion, "TOLERATED_DIVERGENCE", math.inf)
        ruined = tiny_model(tmp_path / "ruined", edit=add_cancelling_giants)
        assert divergence(load_engine(ruined, CPU, ProgressMonitor()), ruined) > 0.2
        assert not precise_layers(ruined)

    folder = tiny_model(tmp_path / "odd", edit=add_cancelling_giants)
    assert divergence(load_engine(folder, CPU, ProgressMonitor()), folder) < 0.02
    assert "model.layers.1.mlp.down_proj" in precise_layers(folder)
    assert len(precise_layers(folder)) < 5


@needs_int8
def test_precision_is_added_until_nothing_is_left_to_add(llama, monkeypatch):
    monkeypatch.setattr(conversion, "TOLERATED_DIVERGENCE", -1.0)
    assert divergence(load_engine(llama, CPU, ProgressMonitor()), llama) < 1e-4
    assert len(precise_layers(llama)) == 9


@needs_int8
def test_a_cancelled_conversion_leaves_nothing_and_a_finished_one_is_reused(llama, cache):
    monitor = ProgressMonitor(lambda message: message.endswith("50%") and monitor.cancel())
    with pytest.raises(CancelledError):
        load_engine(llama, CPU, monitor)
    assert all(file.suffix == ".lock" for file in cache.glob("*/*"))

    first, second = [], []
    samples = [
        list(
            load_engine(llama, CPU, ProgressMonitor(reports.append)).draw(
                batch(), ProgressMonitor()
            )
        )
        for reports in (first, second)
    ]
    assert first[0] == "Converting the model, once only: 0%"
    assert second == []
    assert samples[0] == samples[1]


@needs_int8
def test_changed_weights_are_converted_anew(llama):
    load_engine(llama, CPU, ProgressMonitor())
    tiny_model(llama, edit=lambda model: model.lm_head.weight.neg_())
    assert divergence(load_engine(llama, CPU, ProgressMonitor()), llama) < 0.02


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[-1000] ^= 64
    file.write_bytes(content)


@needs_int8
@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("lm_head.safetensors", flip_a_bit),
        ("lm_head.safetensors", lambda file: file.write_bytes(file.read_bytes()[:-1])),
        ("lm_head.safetensors", lambda file: file.unlink()),
        ("notes.json", lambda file: file.write_text("[]")),
        ("notes.json", lambda file: file.unlink()),
    ],
)
def test_a_damaged_conversion_is_named_and_redone(llama, name, damage, caplog):
    before = divergence(load_engine(llama, CPU, ProgressMonitor()), llama)
    damage(converted.conversion_path(llama) / name)
    assert divergence(load_engine(llama, CPU, ProgressMonitor()), llama) == before
    assert caplog.messages == ["The converted model is damaged; converting anew."]


@needs_int8
def test_a_full_disk_is_named_before_any_work(llama, monkeypatch):
    reports, usage = [], shutil.disk_usage(llama)
    with monkeypatch.context() as full:
        full.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1000))
        with pytest.raises(ModelError, match=r"it takes .* GB, and 0.0 GB is free.*has room"):
            load_engine(llama, CPU, ProgressMonitor(reports.append))
    assert reports == []
    assert divergence(load_engine(llama, CPU, ProgressMonitor()), llama) < 0.02


@needs_int8
def test_sharded_16_bit_weights_are_read_in_slabs(llama, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "_NUMBERS_A_SLAB", 5000)
    model = AutoModelForCausalLM.from_pretrained(llama, dtype=torch.bfloat16)
    (llama / "model.safetensors").unlink()
    model.save_pretrained(llama, max_shard_size="100KB")
    assert len(list(llama.glob("*.safetensors"))) > 2
    assert divergence(load_engine(llama, CPU, ProgressMonitor()), llama) < 0.02
    assert len(precise_layers(llama)) < 5


@needs_int8
def test_no_quantized_tensor_is_made(llama, monkeypatch):
    for name in ("_make_per_channel_quantized_tensor", "quantize_per_channel", "qint8", "quint8"):
        monkeypatch.delattr(torch, name)
    monkeypatch.setattr(conversion, "TOLERATED_DIVERGENCE", 0.001)
    torch.set_warn_always(True)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", ".*quantized.*deprecated")
            assert usable_kernels() == KERNELS
            assert divergence(load_engine(llama, CPU, ProgressMonitor()), llama) < 0.02
    finally:
        torch.set_warn_always(False)
    assert 0 < len(precise_layers(llama)) < 9


@pytest.mark.parametrize("family", ["mistral", "gpt2", "mamba"])
def test_a_model_that_cannot_be_converted_runs_in_floats(family, tmp_path, cache):
    folder = tiny_model(tmp_path / family, family)
    assert divergence(load_engine(folder, CPU, ProgressMonitor()), folder) < 1e-5
    assert not cache.exists()


@needs_int8
def test_a_cache_that_cannot_be_written_is_named(llama, cache):
    cache.write_text("a file where the folder should be")
    with pytest.raises(ModelError, match=r"Cannot store the converted model.*cache"):
        load_engine(llama, CPU, ProgressMonitor())


def test_without_an_int8_kernel_the_model_runs_unconverted(llama, cache, monkeypatch):
    monkeypatch.setattr(loading, "fastest_kernel", lambda: None)
    assert divergence(load_engine(llama, CPU, ProgressMonitor()), llama) < 1e-6
    assert not cache.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hidden_size": 2**18, "intermediate_size": 2**24}, r"needs about .* GB of memory"),
        ({"num_hidden_layers": 3}, "its weights lack model.layers.2"),
        ({"hidden_size": 64}, "Cannot load the model"),
        ({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}, "the model's own code"),
    ],
)
def test_an_unusable_model_gives_one_line(llama, change, message):
    (llama / "own.py").write_text("raise SystemExit('the folder ran code')")
    config = llama / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(ModelError, match=message) as caught:
        load_engine(llama, CPU, ProgressMonitor())
    assert "\n" not in str(caught.value)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_missing_device_is_named(llama):
    with pytest.raises(ModelError, match="no cuda device"):
        load_engine(llama, Settings(device="cuda"), ProgressMonitor())
