"""Take the pictures under docs/ in real VS Code, with a real model. Needs what .ci/run installs."""

import argparse
import re
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parent.parent
sys.path += [str(ROOT / "tests"), str(ROOT / "tests" / "frontends" / "vscode")]
from workbench import open_workbench  # noqa: E402

# The functions above it leave room for the hover.
SAMPLE = '''\
def is_blank(line: str) -> bool:
    return not line.strip()


def shout(word: str) -> str:
    return word.upper()


def first(items: list[int]) -> int:
    return items[0]


def unique(items: list[int]) -> list[int]:
    """Return the items without repeats, in the order in which they first appear.

    >>> unique([3, 1, 3, 2, 1])
    [3, 1, 2]
    """
'''
MINUTE = 60_000
VERDICT = re.compile("Candor: (suggested|one question|abstained|unverified)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B")
    parser.add_argument("--endpoint", default="")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--into", type=Path, default=ROOT / "docs")
    arguments = parser.parse_args()
    settings = {f"candor.{name}": vars(arguments)[name] for name in ("model", "endpoint", "seed")}
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # Written first, since the editor misses a file that appears while it starts.
        (home / "project").mkdir()
        (home / "project" / "lists.py").write_text(SAMPLE)
        code = stack.enter_context(open_workbench(home, settings))
        page = code.page
        page.set_viewport_size({"width": 1250, "height": 760})
        code.open("lists.py")
        code.keys("Control+b")
        code.lens("Generate").click()
        expect(code.lens(VERDICT)).to_be_visible(timeout=10 * MINUTE)
        # Postconditions follow the verdict.
        page.wait_for_timeout(MINUTE / (12 if arguments.endpoint else 2))
        print(code.lens("Candor:").inner_text())
        expect(code.ghost, "No suggestion: try another --seed.").to_be_visible()
        code.point_at("unique")
        expect(code.hover).to_be_visible()
        page.wait_for_timeout(1500)
        page.screenshot(path=arguments.into / "suggestion.png")

        page.set_viewport_size({"width": 1500, "height": 1100})
        code.hover.get_by_text("All evidence").click()
        expect(code.panel.get_by_role("region", name="Attempts")).to_be_attached()
        page.mouse.move(300, 1000)
        page.wait_for_timeout(1500)
        page.screenshot(path=arguments.into / "evidence.png")


if __name__ == "__main__":
    main()
