"""Guesses at a row's next tokens, from what the prompt and the rows have said before."""

from collections.abc import Sequence

from candor.models.local.decoding.text import Ids

# A guess needs one of these many last tokens to have occurred before; longer is tried first.
_MATCH_LENGTHS = (4, 2)


class Drafts:
    def __init__(self, prompt: Ids) -> None:
        self._next: dict[Ids, int] = {}
        for end in range(1, len(prompt) + 1):
            self.learn(prompt[max(0, end - 1 - _MATCH_LENGTHS[0]) : end])

    def learn(self, ids: Ids) -> None:
        """Note what came before the last of `ids`."""
        for length in _MATCH_LENGTHS:
            if len(ids) > length:
                self._next[ids[-1 - length : -1]] = ids[-1]

    def extend(self, paths: Sequence[Ids], places: int) -> list[Ids]:
        """Up to `places` longer paths, a token at a time, shared evenly among `paths`."""
        queue = list(paths)
        for path in queue:
            if len(queue) >= len(paths) + places:
                break
            guesses = (self._next.get(path[-length:]) for length in _MATCH_LENGTHS)
            guess = next((token for token in guesses if token is not None), None)
            if guess is not None and (*path, guess) not in queue:
                queue.append((*path, guess))
        return queue[len(paths) :]
