"""The extension installs the wheel that it carries. This needs pip's index."""

import os
import shutil

import pytest
from playwright.sync_api import expect
from workbench import CODE_SERVER, open_workbench, write_settings

from harness import DOUBLE, define, eventually
from mock_endpoint import MockEndpoint
from stand_ins import CPU_TORCH, LEFT_OUT, empty_model, empty_wheel, installed

pytestmark = pytest.mark.skipif(not CODE_SERVER, reason="set CANDOR_TEST_CODE_SERVER")


def test_pytorch_comes_only_with_a_local_model(tmp_path):
    for name in LEFT_OUT:
        empty_wheel(tmp_path, name, "999")
    empty_wheel(tmp_path, "torch", CPU_TORCH)
    folders = [folder for folder in os.get_exec_path() if not shutil.which("candor", path=folder)]
    variables = {"PATH": os.pathsep.join(folders), "PIP_FIND_LINKS": str(tmp_path)}
    environment = tmp_path / "data/User/globalStorage/candor.candor/environment"
    (body,) = define("count_words(text)", "return len(text.split())")
    with (
        MockEndpoint(lambda _: body) as server,
        open_workbench(tmp_path, {"candor.path": ""}, environment=variables) as code,
    ):
        code.command("Candor: Set Up")
        code.notice("needs its language server").get_by_role("button", name="Install").click()
        expect(code.page.get_by_text("Which model should")).to_be_visible(timeout=400_000)
        code.pick("My own endpoint")
        code.answer("base URL", server.url)
        code.answer("model's name", "")
        code.answer("API key", "")
        expect(code.ghost).to_be_visible()
        assert not set(LEFT_OUT) & set(installed(environment))

        write_settings(tmp_path, {"candor.path": "", "candor.model": empty_model(tmp_path)})
        code.open("a.py", DOUBLE)
        code.lens("Generate").click()
        code.notice("Add it to Candor").get_by_role("button", name="Not now").click()
        expect(code.notice("torch is not installed")).to_be_visible()
        code.lens("Generate").click()
        code.notice("Add it to Candor").get_by_role("button", name="Install").click()
        eventually(lambda: set(LEFT_OUT) <= set(installed(environment)), seconds=120)
