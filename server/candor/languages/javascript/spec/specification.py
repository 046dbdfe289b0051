"""Everything that the user has said of a JavaScript or TypeScript function."""

import re
from collections.abc import Sequence
from functools import cached_property

from candor.core.target import (
    Example,
    Probe,
    numbered,
)
from candor.languages import phrases
from candor.languages.javascript.parsed import ParsedFunction
from candor.languages.javascript.spec import comments, examples
from candor.languages.javascript.syntax.parsing import (
    Tree,
    words_in,
)


class JavaScriptSpecification:
    def __init__(self, parsed: ParsedFunction, borrowed: Sequence[Example]) -> None:
        self._parsed, self._borrowed = parsed, list(borrowed)
        self.contracts, self.unusable_contracts = comments.read_contracts(
            parsed.intent, set(parsed.header.names)
        )
        self.prose_examples: list[Example] = []
        self.promises_value = bool(parsed.header.returns) and not re.search(
            r"\b(?:void|undefined|any|unknown|never)\b", parsed.header.returns
        )

    @cached_property
    def stated_examples(self) -> list[Example]:
        own = examples.read_examples(
            self._parsed.intent, self._parsed.header.spelled, self._parsed.header.names
        )
        return numbered(own + self._borrowed)

    @property
    def examples(self) -> list[Example]:
        return self.stated_examples

    @property
    def may_change_arguments(self) -> bool:
        return bool(self._parsed.header.owner) or phrases.speaks_of_change(self._parsed.head)

    @property
    def has_intent(self) -> bool:
        return bool(
            self._parsed.words.strip() or self._parsed.splicer.kept
        ) or phrases.is_descriptive_name(self._parsed.header.name)

    def calls_for(self, effect: str) -> bool:
        return phrases.calls_for(effect, f"{self._parsed.header.name}\n{self._parsed.words}")

    @property
    def is_typed(self) -> bool:
        types = [parameter.type for parameter in self._parsed.header.parameters]
        return all(kind and words_in(kind).isdisjoint(("any", "unknown")) for kind in types)

    def is_valid_input(self, probe: Probe) -> bool:
        return phrases.invalid_input(probe.one_line) not in self._parsed.words

    def stands_alone(self, probe: Probe) -> bool:
        declared = [Tree(e.probe.source) for e in self.stated_examples if e.probe != probe]
        return all(words_in(probe.source).isdisjoint(tree.declared(tree.root)) for tree in declared)
