"""Choosing one token from a model's logits."""

import numpy as np
from numpy.typing import NDArray

TOP_P = 0.95
# The nucleus nearly always lies above this share of the top weight, which spares a full sort.
_LIKELY = 1e-4


class Distribution:
    """The next token's probabilities, over `allowed` tokens or all. Rows that agree share one."""

    def __init__(self, logits: NDArray[np.float32], allowed: list[int] | None = None) -> None:
        self._logits, self._allowed = logits, allowed
        shifted = logits if allowed is None else logits[allowed]
        # The floor keeps a forbidden token's infinity, and slow denormal numbers, out of the sums.
        self._shifted = np.maximum(shifted - shifted.max(), -60)
        weights = np.exp(self._shifted)
        total = weights.sum()
        self._log_total = float(np.log(total))
        # By temperature: the tokens that may be drawn, and their cumulative weights.
        self._nuclei: dict[float, tuple[NDArray[np.intp], NDArray[np.float64]]] = {}
        self.entropy = self._log_total - float((weights * self._shifted).sum() / total)

    def choose(self, temperature: float, uniform: float) -> tuple[int, float]:
        """A token, and its log-probability before temperature, from a number in [0, 1)."""
        place = self._sample(temperature, uniform) if temperature else int(self._shifted.argmax())
        token = place if self._allowed is None else self._allowed[place]
        return token, float(self._shifted[place]) - self._log_total

    def logprob(self, token: int) -> float:
        """Only where all tokens are allowed."""
        return float(self._shifted[token]) - self._log_total

    def without(self, token: int) -> Distribution:
        logits = self._logits.copy()
        logits[token] = np.finfo(logits.dtype).min
        return Distribution(logits, self._allowed)

    def _sample(self, temperature: float, uniform: float) -> int:
        if temperature not in self._nuclei:
            self._nuclei[temperature] = self._nucleus(temperature)
        places, sums = self._nuclei[temperature]
        return int(places[np.searchsorted(sums, uniform * sums[-1])])

    def _nucleus(self, temperature: float) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        weights = np.exp(np.maximum(self._shifted / temperature, -60))
        wanted = TOP_P * weights.sum()
        places = np.flatnonzero(weights > _LIKELY)
        if weights[places].sum() < wanted:
            places = np.arange(len(weights))
        places = places[np.argsort(-weights[places], kind="stable")]
        sums = weights[places].cumsum(dtype=np.float64)
        return places, sums[: np.searchsorted(sums, wanted) + 1]
