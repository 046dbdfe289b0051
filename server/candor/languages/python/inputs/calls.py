"""How a function is called: on what, and with which parameters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from candor.languages.inputs.hints import Entry
from candor.languages.python.inputs.shapes import Shape, field_of, hint_of
from candor.languages.python.syntax.header import Header, Parameter
from candor.languages.python.syntax.snippets import parse_expression


@dataclass(frozen=True)
class Callee:
    header: Header
    # What the guest reported of the annotations and of the function's class.
    shapes: dict[str, Any]
    # For a function that returns the target: the target, to be called in turn.
    then: Callee | None = None

    @property
    def receiver(self) -> Shape:
        """A choice of the empty text where there is none."""
        owner: Shape | None = self.shapes["owner"]
        if owner is None or self.header.binding == "function":
            return {"kind": "choice", "options": [""]}
        if self.header.binding in ("static", "class") or self.header.name == "__init__":
            return {"kind": "choice", "options": [self.shapes["owner_name"]]}
        return owner

    @property
    def parameters(self) -> list[Shape]:
        described = []
        for parameter in self.header.passed:
            shape = self.shapes["annotations"].get(parameter.annotation) or _by_default(parameter)
            if parameter.stars == 1:
                items = [{"kind": "list", "items": [shape]}]
                shape = {"kind": "wrapped", "name": "*", "items": items}
            if parameter.stars < 2:
                entry = {"name": parameter.name, "keyword": parameter.keyword_only, "shape": shape}
                entry["default"] = parameter.default
                described.append(entry | {"optional": bool(parameter.default or parameter.stars)})
        return described

    @property
    def entry(self) -> Entry:
        receiver = hint_of(self.receiver) if self.receiver.get("options") != [""] else None
        label, then = self.header.callee, self.then.header.callee if self.then else ""
        return Entry(label, tuple(map(field_of, self.parameters)), self.spell, receiver, then)

    def spell(self, receiver: str, arguments: str) -> str:
        name, binding = self.header.callee, self.header.binding
        if not receiver:
            return f"{name}({arguments})"
        if self.header.name == "__init__":
            return f"{receiver}({arguments})"
        if not re.match(r"[\w.]+(?:\(|$)", receiver) or receiver[0].isdigit():
            receiver = f"({receiver})"
        if binding == "setter":
            return f"setattr({receiver}, {name!r}, {arguments})"
        return f"{receiver}.{name}" + f"({arguments})" * (binding != "property")


def spell_arguments(parameters: Sequence[Shape], values: Sequence[str]) -> str:
    """An empty value leaves its parameter out, so those after it go by keyword."""
    spelled, by_keyword = [], False
    for parameter, value in zip(parameters, values, strict=True):
        by_keyword |= parameter["keyword"] or not value
        if value and not (by_keyword and value[0] == "*"):
            spelled.append(f"{parameter['name']}={value}" if by_keyword else value)
    return ", ".join(spelled)


def _by_default(parameter: Parameter) -> Shape:
    value = getattr(parse_expression(parameter.default), "value", None)
    return {"kind": type(value).__name__ if isinstance(value, int | float) else "any"}
