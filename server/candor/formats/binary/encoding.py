"""A layout as Z3 formulas over one input of any length."""

import ast
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import z3

from candor.formats.binary.layout import (
    WHOLE,
    Constraint,
    Field,
    Layout,
    Step,
    comparisons,
)

# A formula, or a signed bit vector that is wide enough for Python's value.
type Term = Any

_OFFSET_BITS = 48
_OPERATORS: dict[type[ast.AST], Callable[[Term, Term], Term]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    # Z3's remainder takes the divisor's sign, as Python's does; its quotient rounds towards zero.
    ast.Mod: operator.mod,
    ast.FloorDiv: lambda a, b: (a - a % b) / b,
    ast.RShift: operator.rshift,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def applied(kind: type[ast.AST], a: Term, b: Term) -> Term:
    """In a width at which it cannot overflow."""
    width = a.size() + b.size() if kind is ast.Mult else max(a.size(), b.size()) + 1
    return _OPERATORS[kind](_resized(a, width), _resized(b, width))


def _resized(term: Term, width: int) -> Term:
    extra = width - term.size()
    return z3.SignExt(extra, term) if extra >= 0 else z3.Extract(width - 1, 0, term)


class Data:
    """An unknown input. It has a context of its own, since one cannot serve two threads."""

    def __init__(self) -> None:
        self.context = z3.Context()
        offset = z3.BitVecSort(_OFFSET_BITS, self.context)
        self.bytes = z3.Array("bytes", offset, z3.BitVecSort(8, self.context))
        self.length = z3.ZeroExt(2, z3.BitVec("length", _OFFSET_BITS - 2, self.context))
        # Any one place in an array.
        self.index = z3.Const("index", offset)
        self.true = z3.BoolVal(True, self.context)

    def constant(self, value: int) -> Term:
        return z3.BitVecVal(value, value.bit_length() + 1, self.context)

    def number(self, field: Field, offset: Term, bit: int = 0) -> Term:
        size = (bit + field.bits + 7) // 8
        parts = [self.bytes[offset + at] for at in range(size)][:: -1 if field.is_little else 1]
        top = 8 * size - bit - 1
        bits = z3.Extract(top, top + 1 - field.bits, z3.Concat(parts) if size > 1 else parts[0])
        return bits if field.is_signed else z3.ZeroExt(1, bits)


class Read(NamedTuple):
    """A field, where it is present."""

    field: Field
    guard: Term
    offset: Term
    bit: int
    # The number, or else how many items it has.
    value: Term
    # The place among the rules of its first.
    rule: int


class Rule(NamedTuple):
    guard: Term
    holds: Term
    # Of the constraint, if it is one.
    line: int | None = None
    # It says that a size is not below zero.
    is_of_sign: bool = False


class Comparison(NamedTuple):
    guard: Term
    left: Term
    right: Term
    # The place of its constraint among the rules, if it has one.
    rule: int | None


@dataclass(frozen=True)
class _Place:
    guard: Term
    offset: Term
    bit: int = 0


class Encoding:
    def __init__(self, layout: Layout, data: Data) -> None:
        self._data = data
        self.reads: list[Read] = []
        self.rules: list[Rule] = []
        self.comparisons: list[Comparison] = []
        # What it takes to enter each alternative.
        self.branches: list[Term] = []
        end = self._block(layout.steps, _Place(data.true, _resized(data.constant(0), _OFFSET_BITS)))
        self.rules.append(Rule(data.true, end.offset == data.length))
        self.accepts = self.holding(self.rules)

    def holding(self, rules: Sequence[Rule]) -> Term:
        return z3.And(self._data.true, *(z3.Implies(rule.guard, rule.holds) for rule in rules))

    def _block(self, steps: Sequence[Step], place: _Place) -> _Place:
        for step in steps:
            if isinstance(step, Field):
                place = self._read(step, place)
            elif isinstance(step, Constraint):
                holds = self._truth(step.test, place.guard, len(self.rules))
                self.rules.append(Rule(place.guard, holds, step.line))
            else:
                test = self._truth(step.test, place.guard, None)
                guards = z3.And(place.guard, test), z3.And(place.guard, z3.Not(test))
                self.branches += guards
                then = self._block(step.then, replace(place, guard=guards[0]))
                otherwise = self._block(step.otherwise, replace(place, guard=guards[1]))
                place = replace(place, offset=z3.If(test, then.offset, otherwise.offset))
        return place

    def _read(self, field: Field, place: _Place) -> _Place:
        data, bit = self._data, 0
        left = data.length - place.offset
        if field.kind == "number":
            value, end = data.number(field, place.offset, place.bit), place.bit + field.bits
            size, bit, fits = data.constant(end // 8), end % 8, left >= (end + 7) // 8
        else:
            value = self._number(field.count) if field.count else left
            size = applied(ast.Mult, value, data.constant(field.bits // 8))
            fits = applied(ast.LtE, size, left)
        self.reads.append(Read(field, place.guard, place.offset, place.bit, value, len(self.rules)))
        if field.count:
            self.rules.append(Rule(place.guard, value >= 0, is_of_sign=True))
        self.rules.append(Rule(place.guard, fits))
        return _Place(place.guard, z3.simplify(place.offset + _resized(size, _OFFSET_BITS)), bit)

    def _merged(self, name: str, term: Callable[[Read], Term]) -> Term:
        """Alternatives may each have a field of that name."""
        reads = [read for read in self.reads if read.field.name == name]
        width = max(term(read).size() for read in reads)
        merged = _resized(term(reads[0]), width)
        for read in reads[1:]:
            merged = z3.If(read.guard, _resized(term(read), width), merged)
        return merged

    def value(self, name: str) -> Term:
        return self._merged(name, lambda read: read.value)

    def item(self, name: str, index: Term) -> Term:
        return self._merged(
            name, lambda r: self._data.number(r.field, r.offset + index * (r.field.bits // 8))
        )

    def is_present(self, name: str) -> Term:
        return z3.Or([read.guard for read in self.reads if read.field.name == name])

    def _number(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(int(value)):
                return self._data.constant(value)
            case ast.Name(name) | ast.Call(_, [ast.Name(name)]):
                return self._data.length if name == WHOLE else self.value(name)
            case ast.UnaryOp(_, operand):
                return applied(ast.Sub, self._data.constant(0), self._number(operand))
            case ast.BinOp(left, ast.LShift(), ast.Constant(int(by))):
                return applied(ast.Mult, self._number(left), self._data.constant(1 << by))
        assert isinstance(node, ast.BinOp)
        return applied(type(node.op), self._number(node.left), self._number(node.right))

    def _truth(self, node: ast.expr, guard: Term, rule: int | None) -> Term:
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return z3.Not(self._truth(operand, guard, rule))
            case ast.BoolOp(kind, values):
                parts = [self._truth(value, guard, rule) for value in values]
                return z3.And(parts) if isinstance(kind, ast.And) else z3.Or(parts)
            case ast.Compare():
                return z3.And([self._compared(*pair, guard, rule) for pair in comparisons(node)])
        return self._compared(node, ast.NotEq(), ast.Constant(0), guard, rule)

    def _compared(
        self, a: ast.expr, kind: ast.cmpop, b: ast.expr, guard: Term, rule: int | None
    ) -> Term:
        if isinstance(b, ast.Tuple | ast.List | ast.Set):
            found = z3.Or([self._compared(a, ast.Eq(), one, guard, rule) for one in b.elts])
            return found if isinstance(kind, ast.In) else z3.Not(found)
        if isinstance(a, ast.Name) and isinstance(b, ast.Constant) and isinstance(b.value, bytes):
            sides = [(self.item(a.id, at), byte) for at, byte in enumerate(b.value)]
            self.comparisons += [
                Comparison(guard, item, self._data.constant(byte), rule) for item, byte in sides
            ]
            sides.append((self.value(a.id), len(b.value)))
            same = z3.And([applied(ast.Eq, term, self._data.constant(n)) for term, n in sides])
            return same if isinstance(kind, ast.Eq) else z3.Not(same)
        self.comparisons.append(Comparison(guard, self._number(a), self._number(b), rule))
        return applied(type(kind), self._number(a), self._number(b))
