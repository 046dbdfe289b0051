"""Spell a layout as code on `struct`."""

import ast
import copy
from collections.abc import Collection, Iterator, Sequence

from candor.formats.binary.layout import (
    WHOLE,
    Choice,
    Constraint,
    Field,
    Layout,
    Step,
    flattened,
)
from candor.languages.python.formats.signature import plain, unused

_CODES = {8: "B", 16: "H", 32: "I", 64: "Q"}
_NEEDED = ("struct", "len", "int", "dict", "list", "tuple", "bool", "ValueError")


class BinaryParser:
    def __init__(self, layout: Layout, parameter: str, taken: Collection[str]) -> None:
        self._layout, self._data = layout, parameter
        self._names = {WHOLE: parameter}
        used = {*taken, *_NEEDED}
        for name in layout.kinds:
            self._names[name] = unused(name, used | (layout.kinds.keys() - {name}))
            used.add(self._names[name])
        own = ("offset", "starts", "take", "require", "bits", "size", "fields")
        (
            self._offset,
            self._starts,
            self._take,
            self._require,
            self._bits,
            self._size,
            self._fields,
        ) = (unused(name, used) for name in own)

    def helpers(self) -> list[str]:
        data, offset, starts, size = self._data, self._offset, self._starts, self._size
        fields = self._fields
        lines = [
            f"{offset}, {starts} = 0, {{}}",
            "",
            f"def {self._take}({size}, *{fields}):",
            f"    nonlocal {offset}",
            f"    if not 0 <= {size} <= len({data}) - {offset}:",
            f'        raise ValueError(f"{{{fields}[0]}} does not fit at offset {{{offset}}}")',
            f"    {starts}.update(dict.fromkeys({fields}, {offset}))",
            f"    {offset} += {size}",
            f"    return {data}[{offset} - {size} : {offset}]",
            "",
        ]
        if any(isinstance(step, Constraint) for step in flattened(self._layout.steps)):
            lines += [
                f"def {self._require}(holds, field):",
                "    if not holds:",
                f'        raise ValueError(f"bad {{field}} at offset {{{starts}[field]}}")',
                "",
            ]
        return lines

    def lines(self, returned: Collection[str]) -> list[str]:
        layout, data, offset = self._layout, self._data, self._offset
        absent = [self._names[name] for name in returned if name not in layout.certain]
        lines = [" = ".join([*absent, "None"])] * bool(absent) + list(self._block(layout.steps))
        last = [step for step in layout.steps if not isinstance(step, Constraint)][-1]
        if not (isinstance(last, Field) and last.kind == "bytes" and not last.count):
            after = f" after {last.name}" if isinstance(last, Field) else ""
            lines += [
                f"if {offset} < len({data}):",
                f'    raise ValueError(f"unexpected bytes{after} at offset {{{offset}}}")',
            ]
        return lines

    def value(self, field: str, hint: str) -> str:
        name, wanted = self._names[field], plain(hint).partition("[")[0].lower()
        is_tuple = wanted == "tuple" and self._layout.kinds[field] == "array"
        if not (is_tuple or wanted == "bool"):
            return name
        absent = f" if {name} is not None else None" * (field not in self._layout.certain)
        return f"{wanted}({name}){absent}"

    def _block(self, steps: Sequence[Step]) -> Iterator[str]:
        """Fields that share bytes are read together, and their constraints follow."""
        shared, waiting = list[Field](), list[str]()
        for step in steps:
            if isinstance(step, Choice):
                yield from self._choice(step, "if")
            elif isinstance(step, Constraint):
                waiting.append(f'{self._require}({self._code(step.test)}, "{step.field}")')
            else:
                shared.append(step)
            if sum(field.bits for field in shared) % 8 == 0:
                yield from self._read(shared) if shared else ()
                yield from waiting
                shared, waiting = [], []

    def _choice(self, choice: Choice, keyword: str) -> Iterator[str]:
        yield f"{keyword} {self._code(choice.test)}:"
        yield from self._indented(choice.then)
        match choice.otherwise:
            case [Choice() as other]:
                yield from self._choice(other, "elif")
            case [_, *_]:
                yield "else:"
                yield from self._indented(choice.otherwise)

    def _indented(self, steps: Sequence[Step]) -> list[str]:
        return [f"    {line}" for line in list(self._block(steps)) or ["pass"]]

    def _read(self, fields: Sequence[Field]) -> Iterator[str]:
        first, bits = fields[0], sum(field.bits for field in fields)
        name, labels = self._names[first.name], ", ".join(f'"{field.name}"' for field in fields)
        order, code = "<" if first.is_little else ">", _CODES.get(bits, "")
        code = code.lower() if first.is_signed else code
        if first.kind == "bytes":
            size = self._code(first.count) if first.count else f"len({self._data}) - {self._offset}"
            yield f"{name} = {self._take}({size}, {labels})"
        elif first.count:
            size = self._code(ast.BinOp(first.count, ast.Mult(), ast.Constant(bits // 8)))
            items = f'struct.iter_unpack("{order}{code}", {self._take}({size}, {labels}))'
            yield f"{name} = [item for (item,) in {items}]"
        elif len(fields) > 1:
            yield f'{self._bits} = int.from_bytes({self._take}({bits // 8}, {labels}), "big")'
            for field in fields:
                bits -= field.bits
                value = f"{self._bits}{f' >> {bits}' * bool(bits)} & {(1 << field.bits) - 1:#x}"
                half = f"{1 << field.bits - 1:#x}"
                value = f"({value} ^ {half}) - {half}" if field.is_signed else value
                yield f"{self._names[field.name]} = {value}"
        elif code:
            yield f'({name},) = struct.unpack("{order}{code}", {self._take}({bits // 8}, {labels}))'
        else:
            how = ('"little"' if first.is_little else '"big"') + ", signed=True" * first.is_signed
            yield f"{name} = int.from_bytes({self._take}({bits // 8}, {labels}), {how})"

    def _code(self, expression: ast.expr) -> str:
        renamed = copy.deepcopy(expression)
        functions = [node.func for node in ast.walk(renamed) if isinstance(node, ast.Call)]
        for node in {node for node in ast.walk(renamed) if node not in functions}:
            if isinstance(node, ast.Name):
                node.id = self._names[node.id]
        return ast.unparse(renamed)
