"""Install Candor into a virtual environment of its own, with CPU torch where there is no GPU.

The Makefile and the VS Code extension both run this. Lines that start with `==>` name a step.
"""

import argparse
import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

# An older Python must get this far, so the file keeps to syntax that it can read.
if sys.version_info < (3, 15):
    sys.exit(f"Candor needs Python 3.15 or later, and this is {platform.python_version()}.")

CPU_TORCH = "torch==2.16.0+cpu"
CPU_TORCH_INDEX = "https://download.pytorch.org/whl/cpu"
FOR_A_LOCAL_MODEL = re.compile(r"(safetensors|torch|transformers)(?![\w.-])")


class Environment:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    def create(self) -> None:
        record = self._folder / "pyvenv.cfg"
        made = record.exists() and re.search(r"(?m)^version\w* = (\d+\.\d+)", record.read_text())
        # venv would keep the other interpreter, and the packages built for it.
        if made and made[1] != ".".join(platform.python_version_tuple()[:2]):
            sys.exit(f"{self._folder} was made with Python {made[1]}. Delete it, and try again.")
        # One that exists may be in use, and Windows cannot replace a running program.
        if not shutil.which("pip", path=self._python.parent):
            venv.create(self._folder, with_pip=True, symlinks=sys.platform != "win32")

    def install(self, *arguments: str, stderr: int | None = None) -> None:
        command = [self._python, "-m", "pip", "install", "--disable-pip-version-check", *arguments]
        subprocess.run(command, stderr=stderr, check=True)

    def install_cpu_torch(self) -> bool:
        """From the user's own index if it has that build, else from PyTorch's."""
        for source in ([], ["--index-url", CPU_TORCH_INDEX, "--retries", "0", "--timeout", "15"]):
            try:
                self.install("--no-deps", CPU_TORCH, *source, stderr=subprocess.DEVNULL)
            except subprocess.CalledProcessError:
                continue
            return True
        return False

    def install_without_torch(self, wanted: list[str]) -> None:
        """pip cannot leave out a dependency, so it is given the others by name."""
        with tempfile.TemporaryDirectory() as scratch:
            report = Path(scratch, "report.json")
            self.install("--no-deps", "--force-reinstall", "--report", str(report), *wanted)
            packages = json.loads(report.read_bytes())["install"]
        needed = [need for package in packages for need in light_needs(package)]
        self.install("--no-warn-conflicts", *["--quiet"] * ("--quiet" in wanted), *needed)


def light_needs(package: dict) -> list[str]:
    """The requirements of an entry in pip's report, with those of the extras asked for."""
    extras, needs = package.get("requested_extras", []), []
    for need in package["metadata"].get("requires_dist", []):
        extra = re.fullmatch(r"""(.*); extra == ["'](.*)["']""", need)
        if not FOR_A_LOCAL_MODEL.match(need) and (not extra or extra[2] in extras):
            needs.append(extra[1] if extra else need)
    return needs


def step(words: str) -> None:
    print(f"==> {words}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--without-torch",
        action="store_true",
        help="leave out what only a local model needs; run again without this flag to add it",
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("wanted", nargs=argparse.REMAINDER, help="arguments for `pip install`")
    options = parser.parse_args()
    environment = Environment(options.folder)

    step("creating an environment")
    environment.create()
    if options.without_torch:
        step("installing Candor without PyTorch")
        environment.install_without_torch(options.wanted)
        return
    # On Linux, plain torch brings several gigabytes of CUDA libraries.
    if sys.platform == "linux" and not shutil.which("nvidia-smi"):
        step("installing PyTorch for the CPU")
        if not environment.install_cpu_torch():
            step("PyTorch's CPU build is out of reach, so taking the larger one from PyPI")
    step("installing Candor")
    environment.install(*options.wanted)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
