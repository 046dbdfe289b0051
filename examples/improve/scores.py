"""The three objectives. Each gives a score, higher for better, and what went wrong."""

from random import Random

from circles import packing
from maze import walk
from schedulers import Ward, run_day

MAZES = (
    ["S..#...", ".#.#.#.", ".#...#D", "K#.#.#E"],
    ["..S...#.", ".####.#.", ".#K...D.", ".####.#E"],
    ["S.....", "......", "...K..", "####D#", "E....."],
    ["E.D....", "###.##.", "....#..", ".##S#.#", "....#.K"],
)
MOST_STEPS = 80


def escapes() -> tuple[float, list[str]]:
    """A point a cell seen and 20 for the key; or 60 for the exit, and one a spare step."""
    score, violations = 0, []
    for rows in MAZES:
        steps, seen, has_key, is_out = walk(rows, MOST_STEPS)
        score += 60 + MOST_STEPS - steps if is_out else seen + 20 * has_key
        if not is_out:
            violations.append(f"it kept returning to the same {seen} cells, and never got out")
    return score / len(MAZES), sorted(set(violations))[:1]


def patients() -> tuple[float, list[str]]:
    """Less the hours that patients wait, on an average of six days."""
    random, waited, left = Random(0), 0, []
    for _ in range(6):
        wards = [
            Ward(random.randint(1, 8), random.randint(0, 12), random.randint(0, 3))
            for _ in range(6)
        ]
        waited += run_day(wards, 14)
        left += [ward for ward in wards if ward.damage]
    worst = max(left, key=lambda ward: ward.waiting / ward.damage, default=None)
    return -waited / 6, [f"a ward was left unmended: {worst}"] if worst else []


def total_radius() -> tuple[float, list[str]]:
    """The sum of the radii, for 9, 12 and 14 circles."""
    score, violations = 0.0, []
    for n in (9, 12, 14):
        found = packing(n)
        score += sum(found)
        if squeezed := sum(radius < 0.08 for radius in found):
            violations.append(
                f"with n={n}, {squeezed} circles are too close to a wall or a neighbour"
            )
    return score, violations[:1]
