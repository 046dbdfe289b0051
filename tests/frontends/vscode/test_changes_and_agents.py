import pytest
from playwright.sync_api import expect
from workbench import CODE_SERVER, open_workbench

from mock_endpoint import MockEndpoint
from repositories import commit

pytestmark = pytest.mark.skipif(not CODE_SERVER, reason="set CANDOR_TEST_CODE_SERVER")

SHIPPING = "def shipping(cents: int) -> int:\n    return 0 if cents >= 5000 else 499\n"
DOUBLE = "def double(n: int) -> int:\n    return 2 * n\n"


def test_a_review_a_stub_on_one_line_and_the_tools_for_agents(tmp_path):
    commit(tmp_path / "project", {"shop.py": SHIPPING})
    with MockEndpoint(lambda _: DOUBLE) as endpoint:
        settings = {"candor.endpoint": endpoint.url, "chat.disableAIFeatures": False}
        with open_workbench(tmp_path, settings | {"candor.risk": 0.9}) as code:
            code.open("shop.py", SHIPPING.replace(">=", ">"))
            code.command("Review changes with Candor")
            expect(code.lens("was 0, now 499")).to_be_visible()
            code.lens("Restore the old body").click()
            code.saved("shop.py", SHIPPING.__eq__)

            code.open("line.py", "def double(n: int) -> int: ...\n")
            code.lens("Generate").click()
            expect(code.ghost).to_be_attached()
            code.keys("Tab")
            code.saved("line.py", DOUBLE.__eq__)

            code.command("MCP: List Servers")
            servers = code.page.locator(".quick-input-list", has_text="Add Server")
            expect(servers).to_contain_text("Candor")
