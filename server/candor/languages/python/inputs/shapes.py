"""From the shapes that the guest reports of a parameter's type to hints."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from candor.languages.inputs.hints import ANY, TOO_DEEP, Field, Hint, wrapping
from candor.languages.inputs.values import Code, Made
from candor.languages.python.inputs import notation

Shape = dict[str, Any]

_SAMPLES = {
    "complex": ("1j", "(2+1j)", "0j", "(-1-2j)"),
    "bytes": ("b'a'", "b'abc'", "b''", "b'hello world'", "b'\\x00\\xff'"),
}
# Arguments for well-known classes, whose signatures do not say what is valid.
_ARGUMENTS = {
    "builtins.bytearray": ("b'abc'", "b''", "b'\\x00\\xff'"),
    "builtins.range": ("3", "0", "2, 9, 2"),
    "decimal.Decimal": ("'1'", "'2.50'", "'0'", "'19.99'", "'3.125'"),
    "fractions.Fraction": ("1, 2", "3", "0", "-7, 4"),
    "datetime.date": ("2024, 1, 15", "2024, 2, 29", "2023, 12, 31", "2021, 7, 4"),
    "datetime.datetime": ("2024, 1, 15, 9, 30", "2024, 2, 29", "2023, 12, 31, 23, 59, 59"),
    "datetime.time": ("9, 30", "0, 0", "23, 59, 59"),
    "datetime.timedelta": ("seconds=90", "0", "days=2, hours=3", "minutes=45"),
    "numpy.ndarray": ("[1.0, 2.0, 4.0]", "[3, -1, 0, 3]", "[2.5]", "[[1.0, 2.0], [3.0, 5.0]]"),
    "pandas.DataFrame": ("{'a': [3, 1, 2], 'b': [0.5, 1.5, 2.0]}", "{'a': [1], 'b': ['x']}"),
    "pandas.Series": ("[3, 1, 2]", "[0.5, None, 2.0]", "['a', 'b', 'a']"),
    "pathlib.Path": ("'a.txt'", "'src/main.py'", "'docs'", "'a/b.tar.gz'"),
    "re.Pattern": ("'a+'", "'[a-z]'", "'^x$'"),
    "uuid.UUID": ("int=1", "int=2**100"),
}
# Whole expressions, for classes that are not built by calling them.
_STAND_INS = {
    **dict.fromkeys(
        ("typing.IO", "typing.TextIO", "io.TextIOBase", "_io.StringIO", "_io.TextIOWrapper"),
        ("io.StringIO('one\\ntwo 2\\n')", "io.StringIO('a,b\\n1,2\\n')", "io.StringIO()"),
    ),
    **dict.fromkeys(
        ("typing.BinaryIO", "io.BufferedIOBase", "_io.BytesIO"),
        ("io.BytesIO(b'one\\ntwo\\n')", "io.BytesIO(b'\\x00\\xff')", "io.BytesIO()"),
    ),
    **dict.fromkeys(
        ("builtins.BaseException", "builtins.Exception"), ("ValueError('bad')", "KeyError('a')")
    ),
    "os.PathLike": ("Path('a.txt')", "Path('src/main.py')"),
    "sqlite3.Connection": ("sqlite3.connect(':memory:')",),
    "sqlite3.Cursor": ("sqlite3.connect(':memory:').cursor()",),
}


def is_well_known(shape: Shape) -> bool:
    return shape.get("origin") in _ARGUMENTS or shape.get("origin") in _STAND_INS


def hint_of(shape: Shape) -> Hint:
    kind, origin = shape["kind"], shape.get("origin", "")
    items = tuple(map(hint_of, shape.get("items") or ()))
    calls = [f"{shape['name']}({text})" for text in _ARGUMENTS.get(origin, ())]
    if samples := _SAMPLES.get(kind) or _STAND_INS.get(origin) or calls:
        return Hint("sample", options=_values(samples))
    match kind:
        case "choice":
            return Hint("choice", options=_values(shape["options"]))
        case "callable":
            identity = Hint("sample", options=(Code("lambda x, *_: x"),))
            return Hint("union", (identity, wrapping("lambda *_: ", items[0], "")))
        case "wrapped":
            return wrapping(f"{shape['name']}(", items[0])
        case "frozenset":
            return wrapping("frozenset(", Hint("set", items))
        case "iterator":
            return wrapping("iter(", Hint("list", items[:1]))
        case "record":
            pairs = shape["fields"].items()
            fields = (Field(key, hint_of(item), key in shape["optional"]) for key, item in pairs)
            return Hint("record", fields=tuple(fields))
        case "object":
            parameters = tuple(map(field_of, shape["parameters"]))
            return Hint("made", fields=parameters, opening=f"{shape['name']}(")
        case "unknown" if shape.get("origin") == "":
            return TOO_DEEP
        case "unknown":
            return Hint("unknown", opening=f"a {shape['name']}")
        case "dict":
            return Hint("dict", items if len(items) == 2 else ())
        case "bool" | "int" | "float" | "str" | "union" | "list" | "set" | "tuple" | "row":
            return Hint(kind, items)
    return ANY


def field_of(parameter: Shape) -> Field:
    name, shape = parameter["name"], parameter["shape"]
    if shape["kind"] == "wrapped" and shape["name"] == "*":
        return Field(name, hint_of(shape["items"][0]["items"][0]), True, "rest")
    default = tuple(
        v for v in _values([parameter.get("default", "")]) if type(v) not in (Code, Made)
    )
    passed = "keyword" if parameter["keyword"] else "either"
    return Field(name, hint_of(shape), parameter["optional"], passed, default)  # type: ignore[arg-type]


def _values(sources: Iterable[str]) -> tuple[Any, ...]:
    values = []
    for source in filter(None, sources):
        with suppress(SyntaxError):
            values.append(notation.read(source))
    return tuple(values)
