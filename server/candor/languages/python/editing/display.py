"""Spell reported values as Python would."""

from candor.core.value import Node, Value

_SHOWN_ITEMS = 50


def show(value: Value) -> str:
    if not isinstance(value, Node):
        return repr(value)
    tag, label, children = value
    if tag in ("text", "opaque", "number"):
        return label
    if tag == "generator":
        return f"{show(children[0])}, then returns {show(children[1])}"
    if tag == "pair":
        return f"{show(children[0])}: {show(children[1])}"
    parts = [_field(child) if tag == "object" else show(child) for child in children[:_SHOWN_ITEMS]]
    inside = ", ".join(parts + ["..."] * (len(children) > _SHOWN_ITEMS))
    if tag == "tuple":
        return f"({inside}{',' * (len(children) == 1)})"
    if tag == "set":
        return f"{{{inside}}}" if children else "set()"
    if tag == "map":
        return f"{{{inside}}}"
    if tag == "iterator":
        return f"{label or 'iter'}([{inside}])"
    return f"[{inside}]" if tag == "list" else f"{label}({inside})"


def _field(pair: Value) -> str:
    if isinstance(pair, Node) and pair.tag == "pair":
        return f"{pair.children[0]}={show(pair.children[1])}"
    return show(pair)
