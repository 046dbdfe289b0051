"""How each kind of answer begins after the function's head, for a model to go on from."""

import ast
from functools import cached_property, partial

from candor.core.target import Example
from candor.languages.base import Prefill
from candor.languages.fences import list_end
from candor.languages.python.inputs.mutations import random_variant
from candor.languages.python.replies import ends
from candor.languages.python.spec.examples import is_direct_call
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.snippets import FOUR_SPACES, parse_expression
from candor.languages.variants import fresh_beginnings

_STEPS_A_PLAN = 3
_CONDITION_OPENINGS = ("result ==", "all(", "", "")


class Prefills:
    def __init__(self, header: Header, indent: str, examples: list[Example]) -> None:
        self._header, self._indent, self._examples = header, indent, examples
        self._body = f"\n{indent}{FOUR_SPACES}"

    def code(self) -> Prefill:
        return Prefill(self._body[:-1], partial(ends.function_end, len(self._indent)))

    def plan(self) -> Prefill:
        find_end = partial(list_end, r"\s*# \d", _STEPS_A_PLAN)
        return Prefill(f"{self._body}# Steps:{self._body}# 1.", find_end)

    def tests(self, row: int, lines: int) -> Prefill:
        fresh, header = self._fresh_calls, self._header
        opening = fresh[row] if row < len(fresh) else header.owner or f"{header.name}("
        find_end = partial(list_end, r"assert\b|\s*$", lines)
        return Prefill(f"{self._body}pass\n\n\nassert {opening}", find_end)

    def conditions(self, row: int) -> Prefill:
        """Beside a call, a small model would write the result of an example."""
        names = [*(parameter.name for parameter in self._header.parameters), "result"]
        opening = _CONDITION_OPENINGS[row % len(_CONDITION_OPENINGS)]
        check = f"def postcondition({', '.join(names)}):\n    return {opening}"
        return Prefill(f"{self._body}pass\n\n\n{check}", partial(list_end, "", 1))

    @cached_property
    def _fresh_calls(self) -> list[str]:
        """Left to itself, a small model copies the user's examples as its tests."""
        calls = (parse_expression(example.probe.source) for example in self._examples)
        direct = [call for call in calls if call and is_direct_call(call, self._header.name)]
        return fresh_beginnings([ast.unparse(call) for call in direct], random_variant)
