"""One docstring leaves a case open, and one task is too hard for a small model."""


def most_common(values: list[int]) -> int:
    """Return the value that occurs most often in a non-empty list.

    >>> most_common([4, 7, 7])
    7
    """


def spell_in_french(n: int) -> str:
    """Spell a positive integer below one million in French words.

    >>> spell_in_french(71)
    'soixante et onze'
    >>> spell_in_french(80)
    'quatre-vingts'
    >>> spell_in_french(200_091)
    'deux cent mille quatre-vingt-onze'
    """
