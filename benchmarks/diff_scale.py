"""How the time of `candor diff` grows with the number of changed functions."""

import argparse
import tempfile
from collections import Counter
from itertools import batched
from pathlib import Path
from statistics import median

from diff_pairs import commit, timed_diff

_FUNCTION = """
def fee_{n}(cents):
    if cents {sign} {limit}:
        return 0
    return {fee}
"""


def write(root: Path, size: int, per_file: int, is_new: bool) -> None:
    """Every other change moves a boundary, and the rest only reorder a sum."""
    for numbers in batched(range(size), per_file, strict=False):
        texts = (
            _FUNCTION.format(
                n=n,
                sign=">" if is_new and n % 2 else ">=",
                limit=1000 + 7 * n,
                fee="cents // 10 + 1" if is_new else "1 + cents // 10",
            )
            for n in numbers
        )
        (root / f"fees_{numbers[0]}.py").write_text("\n".join(texts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[50, 500])
    parser.add_argument("--per-file", type=int, default=25)
    arguments = parser.parse_args()
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            write(root := Path(folder), size, arguments.per_file, is_new=False)
            commit(root)
            write(root, size, arguments.per_file, is_new=True)
            lines = list(timed_diff(root))
        seconds = [line["seconds"] for line in lines]
        print(
            f"{size} functions: {sum(seconds):.1f} s, median {median(seconds):.2f} s",
            dict(Counter(line["verdict"] for line in lines)),
        )


if __name__ == "__main__":
    main()
