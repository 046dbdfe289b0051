"""Time to locate a function and build its prompt, as files and workspaces grow."""

import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median

from candor.core.settings import Settings
from candor.core.target import Source
from candor.features.prompts.batches import Prompt
from candor.features.suggest.targets import choose_targets
from candor.languages.python.language import Python

STUB = 'from .prices import cents\n\ndef total(prices: list[int]) -> int:\n    """In cents."""\n'
REPEATS = 9
EDITS = count()


def functions(prefix: str, lines: int) -> str:
    return "".join(
        f'def {prefix}_{n}(x):\n    """Add {n}."""\n    return x + {n}\n\n\n'
        for n in range(lines // 5)
    )


def make_project(root: Path, files: int) -> Path:
    """Ten files a folder, two of them tests."""
    texts = {
        "pyproject.toml": "",
        "shop/__init__.py": "",
        "shop/prices.py": "def cents(n):\n    return 100 * n\n",
        "shop/cart.py": STUB,
        "tests/test_cart.py": "from shop.cart import total\ndef test():\n    assert total([1])\n",
    }
    for n in range(files):
        kind = "test" if n % 5 == 0 else "module"
        texts[f"shop/part{n // 10}/{kind}_{n}.py"] = functions(f"{kind}{n}", 100)
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root / "shop" / "cart.py"


def milliseconds(text: str, path: Path, watched: tuple[Path, ...] = ()) -> float:
    """After an edit, so that the file is parsed anew."""
    text, started = f"# {next(EDITS)}\n{text}", time.perf_counter()
    (target,) = choose_targets(Python(), text, "total", force=False)
    prompt = Prompt(Python().open(Source(text, path, watched=watched), target), Settings())
    assert "total([1])" in prompt.batch(0, 1, ["code", "calls"]).opening
    return 1000 * (time.perf_counter() - started)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = make_project(Path(folder, "small"), 0)
        for lines in (2_000, 20_000, 200_000):
            text = functions("step", lines) + STUB
            spent = median(milliseconds(text, path) for _ in range(3))
            print(f"{lines:,} lines: {spent:.0f} ms, {1000 * spent / lines:.1f} µs a line")
        for files in (500, 5_000, 50_000):
            path = make_project(root := Path(folder, str(files)), files)
            first = milliseconds(STUB, path, (root,))
            watched, unwatched = (
                median(milliseconds(STUB, path, roots) for _ in range(REPEATS))
                for roots in ((root,), ())
            )
            print(
                f"{files:,} files: first {first:.0f} ms, then {watched:.1f}, else {unwatched:.1f}"
            )


if __name__ == "__main__":
    main()
