"""Ask Z3 what a layout accepts, and where two differ."""

import ast
from collections.abc import Iterator, Sequence
from functools import cached_property
from string import ascii_letters

import z3

from candor.formats.base import Coverage, Difference, FormatError, View
from candor.formats.binary.encoding import Data, Encoding, Read, Term, applied
from candor.formats.binary.layout import Field, Layout, flattened

# In Z3's own steps, which do not depend on the machine. It is about two seconds.
EFFORT = 10_000_000
LONGEST_INPUT = 2048
_MOST_STALLS = 3
_OUT_OF_TIME = "the solver ran out of time"
# Neighbours differ, so that a wrong offset or byte order shows. They also print briefly.
_LETTERS = ascii_letters.encode()


class _Solver:
    def __init__(self, data: Data) -> None:
        self._data, self._solver = data, z3.SolverFor("QF_ABV", data.context)
        self._solver.set(rlimit=EFFORT, ctrl_c=False)
        self.stalls = 0

    def model(self, *goal: Term) -> z3.ModelRef | None:
        """None proves nothing once there has been a stall."""
        result = self._solver.check(*goal) if self.stalls < _MOST_STALLS else z3.unknown
        self.stalls += result == z3.unknown
        return self._solver.model() if result == z3.sat else None

    def shortest(self, *goal: Term) -> z3.ModelRef | None:
        length, least = self._data.length, 0
        best = self.model(*goal, length <= LONGEST_INPUT)
        while best is not None and least < (most := _number(best, length)):
            middle = (least + most) // 2
            if (shorter := self.model(*goal, length <= middle)) is None:
                least = middle + 1
            else:
                best = shorter
        return best


def _number(model: z3.ModelRef, term: Term) -> int:
    return int(model.eval(term, model_completion=True).as_long())


def _spelled(model: z3.ModelRef, data: Data, kept: Sequence[Read], filler: bytes) -> bytes:
    """Only the bits of the `kept` fields are the solver's."""
    length = _number(model, data.length)
    result = bytearray((filler * length)[:length])
    for read in kept:
        if z3.is_true(model.eval(read.guard, model_completion=True)):
            first = 8 * _number(model, read.offset) + read.bit
            items = 1 if read.field.kind == "number" else _number(model, read.value)
            last = min(first + items * read.field.bits, 8 * length)
            for at in range(first // 8, (last + 7) // 8):
                mask = 0xFF >> max(0, first - 8 * at) & 0xFF << max(0, 8 * at + 8 - last)
                result[at] = result[at] & ~mask | _number(model, data.bytes[at]) & mask
    return bytes(result)


class BinaryFormat(Layout):
    def __init__(self, text: str, parameter: str) -> None:
        """Raises `FormatError`, also if it accepts nothing."""
        super().__init__(text, parameter)
        encoding, solver = Encoding(self, data := Data()), _Solver(data)
        if solver.model(encoding.accepts, data.length <= LONGEST_INPUT) is not None:
            return
        if solver.model(encoding.accepts) is not None and not solver.stalls:
            raise FormatError(f"it accepts no input of up to {LONGEST_INPUT:,} bytes")
        if not solver.stalls:
            rules = encoding.rules
            lines = (
                rule.line
                for at, rule in enumerate(rules, 1)
                if rule.line is not None and solver.model(encoding.holding(rules[:at])) is None
            )
            raise FormatError("it accepts nothing", next(lines, 0))

    def _deciding(self, encoding: Encoding) -> list[Read]:
        """The fields whose content some expression looks at."""
        tests = [s.count if isinstance(s, Field) else s.test for s in flattened(self.steps)]
        nodes = [node for test in filter(None, tests) for node in ast.walk(test)]
        measured = [node.args[0] for node in nodes if isinstance(node, ast.Call)]
        named = {n.id for n in nodes if isinstance(n, ast.Name) and n not in measured}
        return [read for read in encoding.reads if read.field.name in named]

    def difference(self, other: BinaryFormat, view: View) -> Difference:
        """The shortest input on which they differ."""
        data = Data()
        a, b, solver = Encoding(self, data), Encoding(other, data), _Solver(data)
        unlike = ~data.true if view == "acceptance" else self._unlike(other, view, a, b, data)
        goal = z3.Or(a.accepts != b.accepts, z3.And(a.accepts, unlike))
        if (model := solver.shortest(goal)) is None:
            is_long = solver.model(goal) is not None
            far = f"it differs only on inputs of over {LONGEST_INPUT:,} bytes" * is_long
            return Difference(None, _OUT_OF_TIME if solver.stalls else far)
        found = _spelled(model, data, self._deciding(a) + other._deciding(b), _LETTERS)
        fixed = (data.bytes[at] == byte for at, byte in enumerate(found))
        if solver.model(z3.And(goal, data.length == len(found), *fixed)) is None:
            found = bytes(_number(model, data.bytes[at]) for at in range(len(found)))
        return Difference(found)

    def _unlike(self, other: Layout, view: View, a: Encoding, b: Encoding, data: Data) -> Term:
        own, theirs = (f if view == "order" else sorted(f) for f in (self.fields, other.fields))
        if len(own) != len(theirs) or (view == "names" and own != theirs):
            return data.true
        ways = [~data.true]
        for x, y in zip(own, theirs, strict=True):
            differs = applied(ast.NotEq, a.value(x), b.value(y))
            if self.kinds[x] != other.kinds[y]:
                differs = data.true
            elif self.kinds[x] != "number":
                index = data.index
                is_inside = z3.And(index >= 0, applied(ast.Lt, index, a.value(x)))
                differs |= is_inside & applied(ast.NotEq, a.item(x, index), b.item(y, index))
            ways += [a.is_present(x) != b.is_present(y), a.is_present(x) & differs]
        return z3.Or(ways)

    @cached_property
    def coverage(self) -> Coverage:
        data = Data()
        encoding, solver = Encoding(self, data), _Solver(data)
        kept, first, later = self._deciding(encoding), [], []
        for goals in _goals(encoding, data, kept):
            models = (solver.shortest(goal) for goal in goals)
            if (model := next((one for one in models if one is not None), None)) is not None:
                first.append(found := _spelled(model, data, kept, _LETTERS))
                later += [found[:-1], found + b"z"]
                later += [_spelled(model, data, kept, filler) for filler in (b"\xff", b"\0")]
        cut = [found[:length] for found in first[:1] for length in range(len(found))]
        inputs = tuple(dict.fromkeys([*first, *later, *cut]))
        return Coverage(inputs, _OUT_OF_TIME * bool(solver.stalls))


def _goals(encoding: Encoding, data: Data, deciding: Sequence[Read]) -> Iterator[list[Term]]:
    """Of each list, the first that can be met gives an input."""
    rules, accepts = encoding.rules, encoding.accepts

    def apart_from(rule: int | None, *goal: Term) -> list[Term]:
        if rule is None:
            return [z3.And(accepts, *goal)]
        others = rules[:rule] + rules[rule + 1 :]
        # Many a constraint is there to keep a size from falling below zero.
        lax = [other for other in others if not other.is_of_sign]
        return [z3.And(encoding.holding(held), *goal) for held in (others, lax, rules[:rule])]

    yield [accepts]
    yield from ([accepts & branch] for branch in encoding.branches)
    for at, rule in enumerate(rules):
        if rule.line is not None:
            yield apart_from(at, rule.guard, ~rule.holds)
    for guard, left, right, owner in encoding.comparisons:
        gap = applied(ast.Sub, left, right)
        yield from (apart_from(owner, guard, gap == step) for step in (0, -1, 1))
    for read in encoding.reads:
        if read.field.kind != "number":
            # The last is too long for a length that is read as one byte.
            sizes = (applied(ast.GtE, read.value, data.constant(n)) for n in (1, 3, 258))
            yield from ([z3.And(accepts, read.guard, size)] for size in sizes)
            # A slice would count a size below zero from the end.
            yield apart_from(read.rule, read.guard, read.value < 0)
        elif any(read is other for other in deciding):
            top = z3.Extract(read.field.bits - 1, read.field.bits - 1, read.value) == 1
            yield [z3.And(accepts, read.guard, top)]
