"""How a function is called: on what, and with which parameters."""

import re
from dataclasses import dataclass
from typing import Any

from candor.languages.python.inputs.recipes import Shape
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
                described.append(entry | {"optional": bool(parameter.default or parameter.stars)})
        return described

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


def _by_default(parameter: Parameter) -> Shape:
    value = getattr(parse_expression(parameter.default), "value", None)
    return {"kind": type(value).__name__ if isinstance(value, int | float) else "any"}
