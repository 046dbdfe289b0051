"""Requests and replies like Candor's own: one to fit a conversion, another to check it."""

FITTING = (
    '''Complete this function.

```python
import re
from collections import defaultdict

LINE = re.compile(r"^(\\d{4}-\\d\\d-\\d\\d) \\[(\\w+)\\] (.*)$")

def worst_days(log: str, limit: int = 3) -> list[tuple[str, int]]:
    """Days with the most errors, latest first on ties.

    >>> worst_days("2021-07-09 [ERROR] disk full")
    [('2021-07-09', 1)]
    """
```''',
    """Plan: match every line, count by date, then sort and keep the top few.

```python
def worst_days(log, limit=3):
    totals = defaultdict(int)
    for raw in log.splitlines():
        found = LINE.match(raw.strip())
        if not found or found[2].upper() not in {"ERROR", "FATAL"}:
            continue  # noise from other programs
        totals[found[1]] += 1
    return sorted(totals.items(), key=lambda kv: kv[::-1], reverse=True)[:limit]

class Ring:
    def push(self, value: float) -> None:
        try:
            self.slots[self.head % len(self.slots)] = value / 2.5
        except ZeroDivisionError as exc:
            raise ValueError(f"no room for {value!r}") from exc

assert worst_days("", 0) == []
```""",
)

CHECKING = (
    '''Write the body, then some tests.

```python
from dataclasses import dataclass

@dataclass
class Parcel:
    grams: int
    fragile: bool = False

def load_vans(parcels: list[Parcel], capacity: int) -> list[list[int]]:
    """Share parcels among few vans, heaviest first. Fragile ones travel alone.

    load_vans([Parcel(40), Parcel(75), Parcel(20)], 100) -> [[75, 20], [40]]
    """
```''',
    """A greedy pass is enough here, because we need not prove the result minimal.

```python
def load_vans(parcels, capacity):
    shared, alone = [], []
    for p in sorted(parcels, key=lambda p: -p.grams):
        if p.fragile:
            alone.append([p.grams])
        elif van := next((v for v in shared if sum(v) + p.grams <= capacity), None):
            van.append(p.grams)
        else:
            shared.append([p.grams])
    return shared + alone

def checksum(code: str) -> str:
    digits = [int(c) for c in code if c.isdigit()]
    while len(digits) > 1:
        a, b, *rest = digits
        digits = [(3 * a + b) % 11, *rest]
    return "X" if digits == [10] else "".join(map(str, digits))

assert load_vans([Parcel(5, True), Parcel(5)], 12) == [[5], [5]]
assert checksum("no digits") == ""
```""",
)
