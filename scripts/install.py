"""Install Candor into a virtual environment of its own, with CPU torch where there is no GPU.

    python3 install.py FOLDER PIP_ARGUMENT...

The Makefile and the VS Code extension both run this. Lines that start with `==>` name a step.
"""

import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

CPU_TORCH = "torch==2.13.0+cpu"
CPU_TORCH_INDEX = "https://download.pytorch.org/whl/cpu"


def main(folder: str, *wanted: str) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Candor needs Python 3.11 or later, and this is {platform.python_version()}.")
    python = Path(folder, "Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    def pip(*arguments: str, **options: int) -> int:
        command = [python, "-m", "pip", "install", "--disable-pip-version-check", *arguments]
        return subprocess.call(command, **options)

    print("==> creating an environment", flush=True)
    venv.create(folder, with_pip=True, symlinks=sys.platform != "win32")
    # On Linux, plain torch brings several gigabytes of CUDA libraries.
    if sys.platform == "linux" and not shutil.which("nvidia-smi"):
        print("==> installing PyTorch for the CPU", flush=True)
        is_missing = pip("--no-deps", CPU_TORCH, stderr=subprocess.DEVNULL)
        if is_missing and pip("--no-deps", CPU_TORCH, "--index-url", CPU_TORCH_INDEX):
            return 1
    print("==> installing Candor", flush=True)
    # A new wheel may carry the same version number as the one installed.
    wheels = [argument for argument in wanted if argument.endswith(".whl")]
    return pip(*wanted) or (wheels and pip("--force-reinstall", "--no-deps", *wheels)) or 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
