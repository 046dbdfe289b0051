"""Pack circles into the unit square."""

import math


def centre(i: int, n: int) -> tuple[float, float]:
    """A formula for where the i-th of n circles goes in the unit square, far from the others."""
    return (i + 0.5) / n, 0.5


def radii(points: list[tuple[float, float]]) -> list[float]:
    """A circle must not cross a wall, and takes at most half the way to its nearest neighbour."""
    return [
        max(
            0,
            min(
                x,
                y,
                1 - x,
                1 - y,
                *(math.dist((x, y), q) / 2 for q in points[:at] + points[at + 1 :]),
            ),
        )
        for at, (x, y) in enumerate(points)
    ]


def packing(n: int) -> list[float]:
    return radii([centre(i, n) for i in range(n)])
