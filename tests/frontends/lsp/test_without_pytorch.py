"""Runs in an environment that has all of this one's packages but those of a local model."""

import json
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from editor import Editor
from harness import DOUBLE, define
from mock_endpoint import MockEndpoint
from stand_ins import LEFT_OUT, empty_model


@pytest.fixture
def packages(tmp_path):
    venv.create(tmp_path / "light", symlinks=True)
    (folder,) = tmp_path.glob("light/lib/*/site-packages")
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if not package.name.startswith(LEFT_OUT):
            (folder / package.name).symlink_to(package)
    return folder


@pytest.fixture
def command(packages, tmp_path):
    return [tmp_path / "light/bin/python", "-m", "candor"]


@pytest.mark.parametrize("arguments", [["doctor"], ["suggest", "m.py"]])
def test_a_local_model_gets_the_remedy_before_any_download(command, tmp_path, arguments):
    (tmp_path / "m.py").write_text(DOUBLE)
    options = ["--model", "nobody/not-on-this-machine", "--interpreter", sys.executable]
    result = subprocess.run(
        [*command, *arguments, *options], cwd=tmp_path, capture_output=True, text=True
    )
    said = " ".join((result.stdout + result.stderr).split())
    assert result.returncode == 3
    assert f"{command[0]} -m pip install torch" in said


def test_an_endpoint_suggests(command, tmp_path):
    (tmp_path / "m.py").write_text(DOUBLE)
    (body,) = define("double(n)", "return 2 * n")
    with MockEndpoint(lambda _: body) as server:
        options = ["--json", "--endpoint", server.url, "--interpreter", sys.executable]
        output = subprocess.check_output([*command, "suggest", tmp_path / "m.py", *options])
    assert json.loads(output)["verdict"] == "suggest"


def test_the_editor_is_asked_to_add_it_and_needs_no_restart(command, packages, tmp_path):
    def install(*_):
        for name in LEFT_OUT:
            (packages / f"{name}-1.dist-info").mkdir()
            (packages / f"{name}-1.dist-info/METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        return True

    def failure():
        editor.choose(at, "Generate")
        return editor.all_heard("window/showMessage")[-1]["message"]

    with Editor([*command, "serve"], extensions=True, model=empty_model(tmp_path)) as editor:
        at = editor.open(DOUBLE)
        assert "torch is not installed" in failure()
        editor.answers["candor/installPyTorch"] = install
        # The stand-ins have no code, so the model's process is what fails now.
        assert "cannot be loaded" in failure()
        failure()
        assert len(editor.all_heard("candor/installPyTorch")) == 2
