"""One measurement of `engine.py`, printed as JSON. Arguments: name, model, threads, patience.

Imports are local, since one measurement is the time from the process's start.
"""

import gc
import inspect
import json
import os
import resource
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from candor.core.progress import ProgressMonitor
from candor.core.sampling import Batch, Branch
from candor.core.settings import Settings
from engine import NEW_TOKENS

TEMPERATURE = 0.8
STUB = '''def merge_bookings(bookings: list[tuple[int, int]], gap: int = 0) -> list:
    """Merge bookings that overlap or lie at most `gap` apart. Refuse a reversed one."""'''
# The conversion sees none of these. The model has read the standard library, but not Candor.
UNSEEN = (
    "candor.core.settings.load_settings",
    "candor.models.local.decoding.row.Row",
    "candor.models.local.serving.process.ask",
    "candor.models.local.hub.describe",
    "calendar.Calendar",
    "difflib.get_close_matches",
    "statistics.quantiles",
    "textwrap.dedent",
)
UNSEEN_TOKENS = 256
Figures = dict[str, float]


def source(name: str) -> str:
    """From a definition to the end of its module."""
    module, _, member = name.rpartition(".")
    lines, first = inspect.findsource(getattr(import_module(module), member))
    return "".join(lines[first:])


def request(samples: int, context: str = "", tokens: int = NEW_TOKENS) -> Batch:
    # `{}.get` never finds an end, and pickles.
    branch = Branch("code", samples, tokens, TEMPERATURE, "", {}.get, "")
    message = f"Complete the last function.\n```python\n{context}\n\n{STUB}\n```"
    return Batch("merge_bookings", 0, 0, message, f"```python\n{STUB}", (branch,))


def sized_request(case: str, text: Any) -> Batch:
    """Padded with code from the standard library, to the case's number of tokens."""
    from bisect import bisect_left

    samples, length = map(int, case.split("x"))
    filler = source("calendar.Calendar")[:10_000]

    def padded(characters: int) -> Batch:
        return request(samples, filler[:characters])

    def tokens(characters: int) -> int:
        return len(text.encode(padded(characters).message, padded(characters).opening))

    return padded(bisect_left(range(len(filler)), length, key=tokens))


def folder(settings: Settings) -> Path:
    from candor.models.local.hub import obtain

    return obtain(settings.model, ProgressMonitor()).folder


def engine(settings: Settings) -> Any:
    from candor.models.local.loading import load_engine

    return load_engine(folder(settings), settings, ProgressMonitor())


def stock(settings: Settings, dtype: str) -> tuple[Any, Any]:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    torch.set_num_threads(settings.threads)
    path = folder(settings)
    model = AutoModelForCausalLM.from_pretrained(path, dtype=dtype)
    return model, AutoTokenizer.from_pretrained(path)


def generate(model: Any, ids: tuple[int, ...], samples: int, tokens: int) -> None:
    import torch

    sampling = {"do_sample": True, "temperature": TEMPERATURE, "top_p": 0.95, "top_k": 0}
    lengths = {"min_new_tokens": tokens, "max_new_tokens": tokens}
    model.generate(torch.tensor([ids]), num_return_sequences=samples, **sampling, **lengths)


def peak_gigabytes(who: int = resource.RUSAGE_SELF) -> float:
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def timed_draw(ours: Any, batch: Batch) -> tuple[float, int]:
    """Seconds and tokens, with nothing kept from an earlier prompt."""
    ours.decoder.begin([], ProgressMonitor())
    started = time.perf_counter()
    samples = list(ours.draw(batch, ProgressMonitor()))
    return time.perf_counter() - started, sum(len(sample.tokens) for sample in samples)


def candor_case(case: str, settings: Settings, unshared: bool = False) -> Figures:
    ours = engine(settings)
    # Like the peers, write every token, even past the end of the reply.
    ours.text.end_ids = set()
    batch = sized_request(case, ours.text)
    if unshared:
        (branch,) = batch.branches
        leads = (f" {chr(ord('a') + row)}" for row in range(branch.count))
        batch = replace(batch, branches=tuple(replace(branch, count=1, prefill=x) for x in leads))
    spent = time.process_time()
    seconds, tokens = timed_draw(ours, batch)
    prompt = len(ours.text.encode(batch.message, batch.opening))
    figures = {"seconds": seconds, "processor_seconds": time.process_time() - spent}
    return figures | {"prompt": prompt, "tokens": tokens, "peak_gb": peak_gigabytes()}


def generate_case(case: str, settings: Settings, patience: int) -> Figures:
    from candor.models.local.decoding.text import Text

    model, tokenizer = stock(settings, "bfloat16")
    text = Text(tokenizer)
    batch = sized_request(case, text)
    ids = text.encode(batch.message, batch.opening)
    generate(model, ids[:1], 1, 1)
    started = time.perf_counter()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(patience)
    finished = False
    with suppress(KeyboardInterrupt):
        generate(model, ids, batch.branches[0].count, NEW_TOKENS)
        finished = True
    signal.alarm(0)
    seconds = time.perf_counter() - started
    return {"seconds": seconds, "finished": finished, "peak_gb": peak_gigabytes()}


@contextmanager
def own_model_process() -> Iterator[None]:
    """One that starts cold, and has ended afterwards."""
    from candor.models.local.serving.address import running

    with tempfile.TemporaryDirectory() as runtime:
        os.environ["XDG_RUNTIME_DIR"] = runtime
        try:
            yield
        finally:
            for process in running().values():
                process.terminate()
                process.wait()


def candor_start(settings: Settings) -> Figures:
    from candor.models.local import LocalModel

    with own_model_process():
        list(LocalModel(settings).draw(request(1, tokens=1), ProgressMonitor()))
        first_token_at = time.time()
    return {"first_token_at": first_token_at, "peak_gb": peak_gigabytes(resource.RUSAGE_CHILDREN)}


def candor_conversion(settings: Settings) -> Figures:
    """A first use, without the download: converting, loading and 16 samples."""
    with tempfile.TemporaryDirectory(dir=user_cache_path(ensure_exists=True)) as cache:
        folder(settings)  # The hub finds its own cache before ours moves.
        os.environ["XDG_CACHE_HOME"] = cache
        started, spent = time.perf_counter(), time.process_time()
        ours = engine(settings)
        seconds, processor = time.perf_counter() - started, time.process_time() - spent
        timed_draw(ours, sized_request("16x192", ours.text))
    return {"seconds": seconds, "processor_seconds": processor, "peak_gb": peak_gigabytes()}


def generate_start(settings: Settings) -> Figures:
    from candor.models.local.decoding.text import Text

    model, tokenizer = stock(settings, "bfloat16")
    batch = request(1)
    generate(model, Text(tokenizer).encode(batch.message, batch.opening), 1, 1)
    return {"first_token_at": time.time(), "peak_gb": peak_gigabytes()}


def candor_drafts(settings: Settings) -> Figures:
    """Tokens a second, with and without drafts, on rows that end with the reply."""
    ours = engine(settings)
    usual = ours.decoder.free_rows
    figures = {}
    for samples in (1, 8):
        for label, free_rows in (("without", 0), ("with", usual)):
            ours.decoder.free_rows = free_rows
            seconds, tokens = timed_draw(ours, request(samples, tokens=160))
            figures[f"{samples}_{label}"] = tokens / seconds
    return figures


def candor_shares(settings: Settings) -> Figures:
    """What a fused step, or a smaller output layer, could save at most."""
    from torch.profiler import profile

    ours = engine(settings)
    ours.text.end_ids = set()
    with profile(record_shapes=True) as profiled:
        seconds, _ = timed_draw(ours, request(8, tokens=16))
    products = [
        event
        for event in profiled.key_averages(group_by_input_shape=True)
        if event.key.endswith(("_pointwise", "_dynamic_fp16"))
    ]
    # The output layer is the widest.
    widths = [max(max(shape, default=0) for shape in one.input_shapes) for one in products]
    output = [one for one, width in zip(products, widths, strict=True) if width == max(widths)]
    return {
        name: sum(event.cpu_time_total for event in events) / 1e6 / seconds
        for name, events in (("products", products), ("output_layer", output))
    }


def candor_fidelity(settings: Settings) -> Figures:
    """The reference is transformers' own model, with each layer in float32 while it runs."""
    import torch

    from candor.models.local.weights.conversion import mean_divergence

    ours, drawn = engine(settings), []
    with torch.inference_mode():
        for name in UNSEEN:
            ids = ours.text.encode(f"Write {name}.", f"```python\n{source(name)}")
            ids = ids[: len(ours.text.encode(f"Write {name}.", "")) + UNSEEN_TOKENS]
            prompt, rest = ids[:-UNSEEN_TOKENS], ids[-UNSEEN_TOKENS:]
            ours.decoder.begin([prompt], ProgressMonitor())
            paths = [rest[: n + 1] for n in range(len(rest))]
            drawn.append((ids, ours.decoder.logits(paths, ProgressMonitor())))
        del ours
        gc.collect()
        exact, _ = stock(settings, "auto")
        for module in exact.modules():
            if isinstance(module, torch.nn.Linear):
                module.forward = partial(in_float32, module)
        exact.get_input_embeddings().register_forward_hook(lambda *call: call[-1].float())
        divergences = [
            mean_divergence(exact(torch.tensor([ids])).logits[0, -UNSEEN_TOKENS:], logits)
            for ids, logits in drawn
        ]
    return {"mean_kl": sum(divergences) / len(divergences), "worst_text_kl": max(divergences)}


def in_float32(linear: Any, hidden: Any) -> Any:
    import torch

    output = torch.cat([hidden @ part.float().T for part in linear.weight.split(2048)], dim=-1)
    return output if linear.bias is None else output + linear.bias


def measure(name: str, settings: Settings, patience: int) -> Figures:
    named = {
        "candor/fidelity": candor_fidelity,
        "candor/conversion": candor_conversion,
        "candor/start": candor_start,
        "candor/drafts": candor_drafts,
        "candor/shares": candor_shares,
        "generate/start": generate_start,
    }
    if name in named:
        return named[name](settings)
    who, case = name.split("/")
    if who == "generate":
        return generate_case(case, settings, patience)
    return candor_case(case, settings, unshared=who == "unshared")


if __name__ == "__main__":
    chosen = Settings(model=sys.argv[2], threads=int(sys.argv[3]), device="cpu")
    print(json.dumps(measure(sys.argv[1], chosen, int(sys.argv[4]))))
