"""scripts/install.py, with a folder of empty wheels as its only index."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from stand_ins import CPU_TORCH, LEFT_OUT, empty_wheel, installed

ROOT = Path(__file__).parents[1]


@pytest.fixture
def install(tmp_path):
    needs = [*LEFT_OUT, "torchlike>=1", "spare; extra == 'more'"]
    metadata = ["Provides-Extra: more", *(f"Requires-Dist: {need}" for need in needs)]
    wheel = empty_wheel(tmp_path, "product", "1", *metadata)
    for name in (*LEFT_OUT, "torchlike", "spare"):
        empty_wheel(tmp_path, name, "99")
    # With nothing on PATH, the machine seems to have no GPU.
    variables = os.environ | {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path), "PATH": ""}

    def install(*flags, extras=""):
        command = [sys.executable, ROOT / "scripts/install.py", *flags, tmp_path / "environment"]
        return subprocess.run(
            [*command, f"{wheel}{extras}"], env=variables, capture_output=True, text=True
        )

    return install


def test_pytorch_is_left_out_and_added_later(install, tmp_path):
    empty_wheel(tmp_path, "torch", CPU_TORCH)
    assert install("--without-torch").returncode == 0
    assert set(installed(tmp_path / "environment")) == {"pip", "product", "torchlike"}
    assert install("--without-torch", extras="[more]").returncode == 0
    assert set(installed(tmp_path / "environment")) == {"pip", "product", "torchlike", "spare"}
    assert install().returncode == 0
    packages = installed(tmp_path / "environment")
    assert (packages["torch"], packages["transformers"]) == (CPU_TORCH, "99")


def test_without_the_cpu_build_it_takes_the_plain_one_and_says_so(install, tmp_path):
    result = install()
    assert (result.returncode, "larger one from PyPI" in result.stdout) == (0, True)
    assert installed(tmp_path / "environment")["torch"] == "99"


def test_an_environment_of_another_python_is_refused(install, tmp_path):
    (tmp_path / "environment").mkdir()
    (tmp_path / "environment/pyvenv.cfg").write_text("version = 3.11.7\n")
    result = install()
    assert (result.returncode, "Python 3.11. Delete it" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("system", "machine", "has_a_build"),
    [
        ("linux", "x86_64", True),
        ("linux", "aarch64", True),
        ("darwin", "arm64", True),
        ("win32", "AMD64", True),
        ("darwin", "x86_64", False),
    ],
)
def test_pip_takes_pytorch_only_where_it_has_a_build(system, machine, has_a_build):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    platform = {"sys_platform": system, "platform_machine": machine}
    needs = map(Requirement, project["dependencies"])
    taken = {need.name for need in needs if not need.marker or need.marker.evaluate(platform)}
    assert [name in taken for name in LEFT_OUT] == [has_a_build] * len(LEFT_OUT)
