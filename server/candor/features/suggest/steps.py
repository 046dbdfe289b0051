"""The finite state of a workflow: which steps' guards hold (Thompson, arXiv 2512.20660)."""

from collections.abc import Collection, Hashable, Mapping


class Steps[Step: Hashable]:
    """A step can be sent back only once, so every walk through the states ends."""

    def __init__(self, needs: Mapping[Step, Collection[Step]]) -> None:
        self._needs = needs
        self._satisfied: set[Step] = set()
        self._sent_back: set[Step] = set()

    @property
    def pending(self) -> list[Step]:
        return [step for step in self._needs if step not in self._satisfied]

    def satisfy(self, step: Step) -> None:
        self._satisfied.add(step)

    def may_send_back(self, step: Step) -> bool:
        return step in self._satisfied and step not in self._sent_back

    def send_back(self, step: Step) -> None:
        """All that rests on it must be done again too."""
        self._sent_back.add(step)
        invalid = [step]
        while invalid:
            self._satisfied.discard(step := invalid.pop())
            invalid += [later for later in self._satisfied if step in self._needs[later]]
