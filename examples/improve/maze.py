"""A robot must find the key, open the door and reach the exit."""


def appeal(visits: int, to_key: int, to_exit: int, holds_key: bool) -> float:
    """A formula for how good a cell is to step on, from past visits and distances."""
    return 0


def distance(a: tuple[int, int], b: tuple[int, int]) -> int:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def walk(rows: list[str], most_steps: int) -> tuple[int, int, bool, bool]:
    """From S, step on the neighbour with most appeal.
    The door D opens only after the key K; E is the exit.

    Returns the steps taken, the cells seen, and whether it found the key and the exit.
    """
    signs = {(x, y): sign for y, row in enumerate(rows) for x, sign in enumerate(row)}
    place, key, way_out = (next(p for p in signs if signs[p] == sign) for sign in "SKE")
    visits, holds_key = {place: 1}, False
    for steps in range(1, most_steps + 1):
        x, y = place
        around = [(x - 1, y), (x, y - 1), (x + 1, y), (x, y + 1)]
        free = [p for p in around if signs.get(p, "#") not in ("#" if holds_key else "#D")]
        appeals = [
            appeal(visits.get(p, 0), distance(p, key), distance(p, way_out), holds_key)
            for p in free
        ]
        place = free[appeals.index(max(appeals))]
        visits[place] = visits.get(place, 0) + 1
        holds_key |= signs[place] == "K"
        if signs[place] == "E":
            return steps, len(visits), True, True
    return most_steps, len(visits), holds_key, False
