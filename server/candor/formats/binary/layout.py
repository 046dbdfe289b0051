"""Read the notation for binary formats."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from candor.formats.base import FormatError, is_returned

# Stands for the parameter in an expression, as in `len(data)`.
WHOLE = "<input>"
_INTEGER = re.compile(r"([ui])([1-9]\d{0,2})(le|be)?")
_WIDEST, _LONGEST_SHIFT = 128, 64
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.BitAnd, ast.BitOr, ast.BitXor)
_BY_CONSTANT = (ast.FloorDiv, ast.Mod, ast.LShift, ast.RShift)

type Kind = Literal["number", "bytes", "array", "truth"]


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    # Of the number, or of each item.
    bits: int
    is_signed: bool = False
    is_little: bool = False
    # Of its items. Bytes without one are all that is left.
    count: ast.expr | None = None


@dataclass(frozen=True)
class Constraint:
    test: ast.expr
    # The last that it names, which takes the blame.
    field: str
    line: int


@dataclass(frozen=True)
class Choice:
    test: ast.expr
    then: Sequence[Step]
    otherwise: Sequence[Step]


type Step = Field | Constraint | Choice
# The fields that every path has read so far, in order.
type Known = dict[str, Kind]


def flattened(steps: Sequence[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        if isinstance(step, Choice):
            yield from flattened([*step.then, *step.otherwise])


def names_in(expression: ast.expr) -> set[str]:
    return {node.id for node in ast.walk(expression) if isinstance(node, ast.Name)}


class Layout:
    def __init__(self, text: str, parameter: str) -> None:
        """Raises `FormatError`."""
        try:
            with warnings.catch_warnings(action="ignore"):
                statements = ast.parse(text).body
        except SyntaxError as error:
            why = f"it does not parse ({error.msg})"
            raise FormatError(why, (error.lineno or 1) - 1) from error
        self._parameter = parameter
        self.kinds: Known = {}
        self.certain: Known = {}
        self.steps = self._block(statements, self.certain, set())
        self.fields = list(filter(is_returned, self.kinds))

    def _block(self, statements: list[ast.stmt], known: Known, seen: set[str]) -> list[Step]:
        """`seen` holds the fields that some path has read."""
        steps, bit = list[Step](), 0
        for node in statements:
            match node:
                case ast.AnnAssign(ast.Name(name), annotation, value):
                    field = self._field(name, annotation, known)
                    if name in seen or self.kinds.setdefault(name, field.kind) != field.kind:
                        raise _fault(f"it has two fields named {name}", node)
                    if bit and (field.kind != "number" or field.is_little):
                        raise _fault(f"it starts {name} in the middle of a byte", node)
                    known[name], bit = field.kind, (bit + field.bits) % 8
                    seen.add(name)
                    steps.append(field)
                    if value:
                        test = ast.Compare(ast.Name(name), [ast.Eq()], [value])
                        steps.append(self._constraint(test, known, node))
                case ast.Assert(test, None):
                    steps.append(self._constraint(test, known, node))
                case ast.If() | ast.Match() if bit:
                    raise _fault("it has an alternative in the middle of a byte", node)
                case ast.If(test, then, otherwise):
                    self._expect(test, known, "truth", "number")
                    paths = [(dict(known), set(seen)) for _ in range(2)]
                    first, second = self._block(then, *paths[0]), self._block(otherwise, *paths[1])
                    known |= {name: k for name, k in paths[0][0].items() if name in paths[1][0]}
                    seen |= paths[0][1] | paths[1][1]
                    steps.append(Choice(test, first, second))
                case ast.Match():
                    steps += self._block(_as_ifs(node), known, seen)
                case ast.Pass():
                    pass
                case _:
                    raise _fault("it needs a field, `assert`, `if` or `match` there", node)
        if bit:
            raise _fault(f"it ends {bit} bits into a byte", statements[-1])
        return steps

    def _field(self, name: str, annotation: ast.expr, known: Known) -> Field:
        item, count = annotation, None
        if isinstance(annotation, ast.Subscript):
            item, count = annotation.value, annotation.slice
            self._expect(count, known, "number")
        if (spelled := ast.unparse(item)) == "bytes":
            return Field(name, "bytes", 8, count=count)
        if not (found := _INTEGER.fullmatch(spelled)) or (bits := int(found[2])) > _WIDEST:
            raise _fault(f"it gives {name} no type such as u4, u16, i32le or bytes[4]", annotation)
        is_little = found[3] == "le"
        if (is_little and bits % 8) or (count and bits not in (8, 16, 32, 64)):
            raise _fault(f"it cannot have {bits} bits there", annotation)
        return Field(name, "array" if count else "number", bits, found[1] == "i", is_little, count)

    def _constraint(self, test: ast.expr, known: Known, node: ast.stmt) -> Constraint:
        for part in ast.walk(test):
            ast.copy_location(part, node)
        self._expect(test, known, "truth", "number")
        if not known:
            raise _fault("it has a constraint before any field", node)
        named = [name for name in known if name in names_in(test)] or list(known)
        return Constraint(test, named[-1], node.lineno - 1)

    def _expect(self, node: ast.expr, known: Known, *kinds: Kind) -> Kind:
        if (kind := self._kind(node, known)) is None or kind not in kinds:
            raise _fault(f"it cannot use `{ast.unparse(node)}` there", node)
        return kind

    def _kind(self, node: ast.expr, known: Known) -> Kind | None:
        """None for what the solver could not follow exactly."""
        match node:
            case ast.Constant(value):
                return "bytes" if type(value) is bytes else "number" if type(value) is int else None
            case ast.Name(name) if name not in known:
                raise _fault(f"it uses {name}, which is not a field before it on every path", node)
            case ast.Name(name):
                return known[name]
            case ast.Call(ast.Name("len"), [ast.Name(name) as sized], []):
                if name not in known and name in (self._parameter, WHOLE):
                    sized.id = WHOLE
                else:
                    self._expect(sized, known, "bytes", "array")
                return "number"
            case ast.UnaryOp(ast.USub(), operand):
                return self._expect(operand, known, "number")
            case ast.BinOp(left, operator, right) if isinstance(operator, _ARITHMETIC):
                self._expect(left, known, "number")
                return self._expect(right, known, "number")
            case ast.BinOp(left, operator, ast.Constant(int(by))) if by > 0:
                is_long = isinstance(operator, ast.LShift | ast.RShift) and by > _LONGEST_SHIFT
                is_known = isinstance(operator, _BY_CONSTANT) and not is_long
                return self._expect(left, known, "number") if is_known else None
            case ast.UnaryOp(ast.Not(), operand):
                self._expect(operand, known, "truth", "number")
                return "truth"
            case ast.BoolOp(_, values):
                for part in values:
                    self._expect(part, known, "truth", "number")
                return "truth"
            case ast.Compare():
                is_known = all(self._is_comparable(*pair, known) for pair in comparisons(node))
                return "truth" if is_known else None
        return None

    def _is_comparable(self, a: ast.expr, operator: ast.cmpop, b: ast.expr, known: Known) -> bool:
        if isinstance(operator, ast.In | ast.NotIn):
            options = b.elts if isinstance(b, ast.Tuple | ast.List | ast.Set) else []
            return bool(options) and all(
                self._is_comparable(a, ast.Eq(), o, known) for o in options
            )
        if self._expect(b, known, self._expect(a, known, "number", "bytes")) == "number":
            return not isinstance(operator, ast.Is | ast.IsNot)
        is_literal = isinstance(a, ast.Name) and isinstance(b, ast.Constant)
        return is_literal and isinstance(operator, ast.Eq | ast.NotEq)


def comparisons(node: ast.Compare) -> Iterator[tuple[ast.expr, ast.cmpop, ast.expr]]:
    return zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)


def _as_ifs(node: ast.Match) -> list[ast.stmt]:
    """A tag that no case takes is malformed, so the last case needs no test."""
    tags = [_tags(case, case is node.cases[-1]) for case in node.cases]
    chain = node.cases[-1].body
    for case, own in zip(node.cases[-2::-1], tags[-2::-1], strict=True):
        chain = [ast.If(_among(node.subject, own), case.body, chain)]
    if tags[-1]:
        chain = [ast.Assert(_among(node.subject, [tag for own in tags for tag in own])), *chain]
    # What is new here stands on the line of the `match`.
    holder = ast.copy_location(ast.If(node.subject, chain), node)
    return ast.fix_missing_locations(holder).body


def _tags(case: ast.match_case, is_last: bool) -> list[ast.expr]:
    patterns = case.pattern.patterns if isinstance(case.pattern, ast.MatchOr) else [case.pattern]
    tags = [pattern.value for pattern in patterns if isinstance(pattern, ast.MatchValue)]
    is_default = is_last and ast.unparse(case.pattern) == "_"
    if case.guard or not (is_default or len(tags) == len(patterns)):
        raise _fault("it needs constants, or a last `_`, in that case", case.pattern)
    return tags


def _among(subject: ast.expr, values: list[ast.expr]) -> ast.expr:
    if len(values) == 1:
        return ast.Compare(subject, [ast.Eq()], values)
    return ast.Compare(subject, [ast.In()], [ast.Tuple(values)])


def _fault(why: str, node: ast.stmt | ast.expr | ast.pattern) -> FormatError:
    return FormatError(why, node.lineno - 1)
