"""What the way in which code uses an untyped value says of its type, in either language."""

import re

from candor.languages.inputs.hints import ANY, Field, Hint, Kind

_START = r"(?<![\w$.])"
_INDEX = r"\[(?:[^\[\]:]|\[[^\[\]]*\])+\]"
# In each, `@` stands for the value.
_TEXT = (
    r"@\.(?:[lr]?split|[lr]?strip|lower|upper|swapcase|title|capitalize|replace|encode|r?find(?=\(['\"])"
    r"|(?:starts|ends)[wW]ith|is(?:al|digit|lower|upper|space|numeric)\w*|to(?:Lower|Upper)Case"
    r"|char(?:Code)?At|trim\w*|substr\w*|match|replaceAll)\b"
    r"""|@ *[!=]==? *["']|\bord\(@\)|@ (?:not )?in ["']|["']\.(?:includes|indexOf)\(@\)"""
    r"|\bre\.\w+\(.*, @[,)]|/[a-z]*\.test\(@\)"
)
_NUMBER = (
    r"@ *(?:[-/%]|\*\*|>>|<<|[<>]=? *-?\d|[!=]==? *-?\d|[+*]=? *\d)|(?:[-/%]=?|\*=) *@(?![.\[(])"
    r"|\b(?:range|abs|bin|round|[mM]ath\.\w+)\(@[,)]"
)
_MAPPING = r"@\.(?:items|keys|values|setdefault)\(|\bObject\.(?:keys|values|entries)\(@\)"
_LIST = (
    r"@\.(?:append|extend|insert|remove|pop|sort|reverse|copy|push|shift|splice"
    r"|map|filter|reduce|forEach|every|some)\(|\b(?:sum|max|min)\((?:\.\.\.)?@\)|isArray\(@"
)
_SEQUENCE = r"@\[|@\.(?:length|slice|count|index|indexOf|includes)\b|\b(?:len|sorted|set)\(@[,)]"
_ITEMS = (
    r"\bfor ([\w$]+) in (?:sorted\(|set\(|reversed\()?@(?:\[[^\]]*:[^\]]*\])?[^\w.\[(]",
    r"\bfor \w+, (\w+) in enumerate\(@[,)]",
    r"\bfor ?\(\w+ ([\w$]+) of @\)",
    r"@\.(?:map|filter|forEach|every|some|find)\(\(?([\w$]+)[ ,)]",
    r"@\.reduce\(\([\w$]+, *([\w$]+)",
    r"\b([\w$]+) = @" + _INDEX + r"[;\n]",
)
_UNPACKED = r"\bfor \(?(\w+(?:, \w+)+)\)? in @[^\w.\[(]"
_DEEPEST = 3


def used_as(name: str, code: str, named: Kind) -> Hint | None:
    """None where the code does not tell. `named` is the kind that the name suggests."""
    hint = _hint([re.escape(name)], code, 0, named == "list") if name else None
    # A text is a sequence too, and a mapping can be indexed and looped over.
    is_vague = hint and hint.kind in ("union", "list") and named == "dict"
    return None if is_vague or (hint and hint.kind == "union" and named == "str") else hint


def _hint(spellings: list[str], code: str, depth: int, is_plural: bool = False) -> Hint | None:
    value = f"{_START}(?:{'|'.join(spellings)})(?![\\w$])"

    def found(pattern: str) -> list[str]:
        return re.findall(pattern.replace("@", value), code)

    for kind in found(r"\bisinstance\(@, \(?(int|float|str|list|dict|set|tuple)\b")[: not depth]:
        return Hint(kind)  # type: ignore[arg-type]
    if found(_MAPPING):
        return Hint("dict")
    if found(_TEXT):
        return Hint("str")
    if keys := found(r"""@\[["'](\w+)["']\]"""):
        fields = {key: [rf"""{value}\[["']{key}["']\]"""] for key in keys}
        hints = (Field(k, _hint(one, code, _DEEPEST) or ANY) for k, one in fields.items())
        return Hint("record", fields=tuple(hints))
    items = [re.escape(item) for pattern in _ITEMS for item in found(pattern)]
    is_list = bool(found(_LIST))
    if depth < _DEEPEST and (rows := found(_UNPACKED)):
        parts = (_hint([part], code, _DEEPEST) or ANY for part in rows[0].split(", "))
        return Hint("list", (Hint("row", tuple(parts), opening="("),))
    if depth < _DEEPEST and (items or is_list or found(_SEQUENCE)):
        inner = [*items, *(spelling + _INDEX for spelling in spellings)]
        item = _hint(inner, code, depth + 1)
        if item is None and not (is_list or found(r"\.join\(@\)")):
            return Hint("union", (Hint("list"), Hint("str"))) if not is_plural else Hint("list")
        if item and item.kind == "str" and not (is_list or is_plural):
            return item
        return Hint("list", (item,) if item and item.kind != "int" else ())
    return Hint("int") if found(_NUMBER) else None
