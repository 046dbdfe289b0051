"""Ordinary functions. Try `candor suggest examples/basics.py`."""


def clamp(value: float, low: float, high: float) -> float:
    """Return value, limited to the range from low to high, where low <= high.

    >>> clamp(15, 0, 10)
    10
    >>> clamp(-3, 0, 10)
    0
    """


def unique(items: list[int]) -> list[int]:
    """Return the items without repeats, in the order in which they first appear.

    >>> unique([3, 1, 3, 2, 1])
    [3, 1, 2]
    """
