"""Measures the local engine beside transformers' generate() and llama.cpp.

    python benchmarks/engine.py --llama-bench PATH/llama-batched-bench --gguf Q8_0.gguf Q4_K_M.gguf

Each measurement runs in a fresh process and is saved at once. Run it again to go on.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from fnmatch import fnmatch
from pathlib import Path

import psutil

from candor.core.progress import ProgressMonitor
from candor.models.local.auto import BEST, SMALLEST
from candor.models.local.serving.process import ENVIRONMENT

# Samples, and tokens in the prompt.
CASES = ("16x192", "1x192", "32x192", "16x1500")
NEW_TOKENS = 64


def measure_here(name: str, options: argparse.Namespace) -> dict[str, float]:
    script = Path(__file__).with_name("engine_runs.py")
    arguments = (script, name, options.model, options.threads, options.patience)
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | ({} if name.startswith("generate") else ENVIRONMENT)
    started = time.time()
    output = subprocess.check_output(command, env=environment, text=True)
    figures: dict[str, float] = json.loads(output)
    if "first_token_at" in figures:
        figures["seconds"] = figures.pop("first_token_at") - started
    return figures


def measure_llama(gguf: Path, case: str, options: argparse.Namespace) -> dict[str, float]:
    samples, prompt = case.split("x")
    flags = f"-npp {prompt} -ntg {NEW_TOKENS} -npl {samples} -c 4096 -pps -kvu -fa on"
    threads = f"-t {options.threads} -tb {options.threads} --output-format jsonl"
    command = [str(options.llama_bench), "-m", str(gguf), *flags.split(), *threads.split()]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    result = json.loads(next(line for line in output.splitlines() if line.startswith("{")))
    return {"seconds": result["t"], "prompt_seconds": result["t_pp"]}


def processor_seconds() -> tuple[float, float]:
    """Spent by our finished children, and by the whole machine."""
    ours, machine = os.times(), psutil.cpu_times()
    return ours.children_user + ours.children_system, machine.user + machine.nice + machine.system


def main() -> None:
    # Not at the top, where every measurement of a start would pay for it.
    from candor.models.local.hub import obtain

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=BEST.name, help=f"such as {SMALLEST.name}")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--llama-bench", type=Path, help="a natively built llama-batched-bench")
    parser.add_argument("--gguf", type=Path, nargs="*", default=[], help="the same model, for it")
    parser.add_argument("--only", nargs="*", default=["*"], help="patterns, such as '*/16x192'")
    parser.add_argument("--patience", type=int, default=0, help="stop generate() after seconds")
    parser.add_argument("--results", type=Path, help="by default, dist/engine-MODEL.json")
    options = parser.parse_args()
    if options.gguf and not options.llama_bench:
        parser.error("--gguf needs --llama-bench")
    options.results = options.results or Path(f"dist/engine-{Path(options.model).name}.json")
    obtain(options.model, ProgressMonitor())

    peers = {gguf.stem: gguf for gguf in options.gguf}
    names = [
        "candor/conversion",
        "candor/fidelity",
        "candor/start",
        "generate/start",
        "candor/drafts",
        "candor/shares",
        "unshared/16x192",
        *(f"{who}/{case}" for who in ("candor", *peers, "generate") for case in CASES),
    ]
    results = json.loads(options.results.read_text()) if options.results.exists() else {}
    options.results.parent.mkdir(parents=True, exist_ok=True)
    for name in names:
        who, _, case = name.partition("/")
        if name not in results and any(fnmatch(name, pattern) for pattern in options.only):
            before = processor_seconds()
            results[name] = (
                measure_llama(peers[who], case, options)
                if who in peers
                else measure_here(name, options)
            )
            ours, machine = (b - a for a, b in zip(before, processor_seconds(), strict=True))
            # Threads wait for one another, so a little other work slows every peer a lot.
            results[name]["other_load"] = max(0.0, machine - ours) / machine
            options.results.write_text(json.dumps(results, indent=1))
        if name in results:
            figures = dict(results[name])
            if who != "candor" and (ours := results.get(f"candor/{case}")):
                figures["times_candor"] = figures["seconds"] / ours["seconds"]
            print(
                f"{name:18}", *(f"{key}={value:.4g}" for key, value in figures.items()), flush=True
            )


if __name__ == "__main__":
    main()
