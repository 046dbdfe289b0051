"""Spell an answered question as a doctest that only code with that outcome passes."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from candor.core.table import Outcome
from candor.core.target import Probe
from candor.core.text import words_in
from candor.core.value import Node, Value, pairs_of, same
from candor.languages.python.editing.display import show
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.snippets import parse_expression

_LONGEST_VALUE = 160
_FACTS_WITHOUT_RIVALS = 3
_LITERALS = (ast.Constant, ast.List, ast.Tuple, ast.UnaryOp, ast.USub, ast.Load)
_LAZY = re.compile(r"[\w.\"']*(?:Iterator|Generator)\b")

# An expression and its value.
Facts = dict[str, Value]


def doctest_for(
    probe: Probe, chosen: Outcome, rivals: Sequence[Outcome], header: Header
) -> list[str]:
    *setup, call = probe.source.split("\n")
    if chosen.kind == "raised":
        before, call = _finished(call, header, rivals)
        return setup_lines(setup) + before + _raising(call, chosen.message, any_message=True)
    facts = distinguishing_facts(chosen, rivals)
    wanted = {word for place in facts for word in _roots(place)}
    assignments, names, call = with_named_arguments(call, header, wanted, words_in(probe.source))
    lines = setup_lines([*setup, *assignments])
    lines += _call_lines(call, chosen, header, has_facts=bool(facts))
    parameters = {parameter.name for parameter in header.parameters} - {"result"}
    for place, value in facts.items():
        if (root := next(iter(_roots(place)), "")) in names:
            place = re.sub(rf"\b{root}\b", names[root], place, count=1)
        elif root in parameters:
            continue
        lines += _value_lines(place, value)
    return lines


def typed_lines(call: str, node: ast.expr, header: Header, seen: Sequence[Outcome]) -> list[str]:
    """A value that the user typed. It stands as the output only if a prompt spells it so."""
    before, call = _finished(call, header, seen)
    parts = list(ast.walk(node))
    has_number = any(type(getattr(part, "value", None)) in (int, float) for part in parts)
    # 2 equals 2.0 and Decimal(2), and a named tuple a plain one, but each prints in its own way.
    may_differ = any(_holds(outcome.value, "named", "number") for outcome in seen) or (
        any(type(getattr(part, "value", None)) is int for part in parts)
        and ("float" in header.returns or any(_has_float(outcome.value) for outcome in seen))
    )
    may_differ |= has_number and bool(re.search("Decimal|Fraction", header.returns))
    if all(isinstance(part, _LITERALS) for part in parts) and not may_differ:
        with suppress(ValueError):
            return before + _result_lines(call, repr(ast.literal_eval(node)), is_printed_so=True)
    # The parentheses that it needs on the right of a comparison.
    value = ast.unparse(ast.Compare(ast.Name("_"), [ast.Eq()], [node])).removeprefix("_ == ")
    return before + _result_lines(call, value, is_printed_so=False)


def _has_float(value: Value) -> bool:
    return any(map(_has_float, value.children)) if isinstance(value, Node) else type(value) is float


def _finished(call: str, header: Header, seen: Sequence[Outcome]) -> tuple[list[str], str]:
    """Lines to run first, and a call that awaits the function and draws all that it yields."""
    tags = {outcome.value.tag for outcome in seen if isinstance(outcome.value, Node)}
    is_lazy = tags & {"iterator", "generator"} or _LAZY.match(header.returns)
    if is_lazy and header.is_async:
        collect = f">>> async def collect(): return [item async for item in {call}]"
        return [collect], awaited("collect()", header)
    return [], f"list({call})" if is_lazy else awaited(call, header)


def awaited(call: str, header: Header) -> str:
    return f"asyncio.run({call.removeprefix('await ')})" if header.is_async else call


def _raising(call: str, message: str, any_message: bool) -> list[str]:
    directive = "  # doctest: +IGNORE_EXCEPTION_DETAIL" * any_message
    return [f">>> {call}{directive}", "Traceback (most recent call last):", message.split("\n")[0]]


def _call_lines(call: str, chosen: Outcome, header: Header, has_facts: bool) -> list[str]:
    value, lines = chosen.value, list[str]()
    tag = value.tag if isinstance(value, Node) else ""
    if header.is_async and tag == "iterator":
        lines, call = _finished(call, header, [chosen])
        value = Node("list", "", value.children)  # type: ignore[union-attr]
    else:
        call = awaited(call, header)
    if isinstance(value, Node) and tag == "generator":
        items, returned = value.children
        drawn = f"[next(items) for _ in range({len(getattr(items, 'children', ()))})]"
        ending = f"StopIteration: {returned if isinstance(returned, str) else show(returned)}"
        last = _raising("next(items)", ending, any_message=False)
        return [f">>> items = {call}", *_value_lines(drawn, items), *last]
    if not _is_plain(value):
        step = [f">>> result = list({call})" if tag == "iterator" else f">>> result = {call}"]
    elif value is None and (has_facts or chosen.printed):
        step = [f">>> {call}"]
    elif chosen.echo and not _holds(value, "set", "iterator"):
        step = [f">>> {call}", *_output(chosen.echo)]
    else:
        step = _value_lines(call, value)
    # doctest turns the tabs of a docstring into spaces.
    step[0] += "  # doctest: +NORMALIZE_WHITESPACE" * ("\t" in chosen.printed)
    return [*lines, step[0], *_output(chosen.printed), *step[1:]]


def _output(text: str) -> list[str]:
    lines = text.removesuffix("\n").split("\n") if text else []
    return [line if line.strip() else "<BLANKLINE>" for line in lines]


def _value_lines(call: str, value: Value) -> list[str]:
    if isinstance(value, Node) and value.tag == "iterator":
        call, value = f"list({call})", Node("list", "", value.children)
    is_member = isinstance(value, Node) and re.fullmatch(r"[^\W\d]\w*\.\w+", value.label)
    return _result_lines(call, show(value), not (is_member or _holds(value, "set", "map", "named")))


def _result_lines(call: str, value: str, is_printed_so: bool) -> list[str]:
    if value == "None":
        return [f">>> {call} is None", "True"]
    return [f">>> {call}", value] if is_printed_so else [f">>> {call} == {value}", "True"]


def _holds(value: Value, *tags: str) -> bool:
    """`named` stands for a subclass of list or tuple."""
    if not isinstance(value, Node):
        return False
    tag = "named" if value.tag in ("list", "tuple") and value.label else value.tag
    return tag in tags or any(_holds(child, *tags) for child in value.children)


def distinguishing_facts(chosen: Outcome, rivals: Sequence[Outcome]) -> Facts:
    """A few small things to look at, where the result cannot be written out or does not tell."""
    before = {change.place: change.before for rival in rivals for change in rival.changed}
    before |= {change.place: change.before for change in chosen.changed}
    own, picked = _facts_of(chosen, before), {}
    returning = [rival for rival in rivals if rival.kind == "returned"]
    for rival in returning:
        if _is_plain(chosen.value) and not same(chosen.value, rival.value):
            continue
        theirs = _facts_of(rival, before)
        differing = (p for p in own if p not in theirs or not same(own[p], theirs[p]))
        if places := sorted(differing, key=lambda place: (place not in picked, "._" in place)):
            picked[places[0]] = own[places[0]]
    if not picked and (not _is_plain(chosen.value) or chosen.value is None):
        places = sorted(_facts_of(chosen, {}), key=lambda place: "._" in place)
        picked = {place: own[place] for place in places[:_FACTS_WITHOUT_RIVALS]}
    return picked


def contrast(chosen: Outcome, rivals: Sequence[Outcome]) -> str:
    """The outcome in few words: what its doctest would say."""
    facts = distinguishing_facts(chosen, rivals).items()
    told = ", ".join(f"{place} is {show(value)}" for place, value in facts)
    if not _is_plain(chosen.value):
        return told or show(chosen.value)
    is_printing = chosen.printed and chosen.value is None
    shown = f"prints {chosen.printed!r}" if is_printing else show(chosen.value)
    return f"{shown} (and then {told})" if told else shown


def _facts_of(outcome: Outcome, before: Facts) -> Facts:
    state = before | {change.place: change.after for change in outcome.changed}
    if not _is_plain(value := outcome.value):
        if isinstance(value, Node) and value.tag == "iterator":
            value = value._replace(tag="list", label="")
        state = {"result": value} | state
    return dict(fact for place, value in state.items() for fact in _facts(place, value))


def _facts(place: str, value: Value) -> Iterator[tuple[str, Value]]:
    if _is_plain(value):
        yield place, value
    elif isinstance(value, str):
        yield f"len({place})", len(value)
        step = _LONGEST_VALUE // 4
        yield from (
            (f"{place}[{n}:{n + step}]", value[n : n + step]) for n in range(0, len(value), step)
        )
    elif isinstance(value, Node) and value.tag != "opaque":
        if value.tag in ("list", "tuple", "map", "set"):
            yield f"len({place})", len(value.children)
        for at, child in enumerate(value.children if value.tag in ("list", "tuple") else ()):
            yield from _facts(f"{place}[{at}]", child)
        for field, child in pairs_of(value, "object"):
            yield from _facts(f"{place}.{field}", child)
        for key, child in pairs_of(value, "map"):
            if _is_plain(key):
                yield from _facts(f"{place}[{show(key)}]", child)
        if value.tag == "parts" and value.label in ("DataFrame", "Series"):
            yield from _facts(f"{place}.to_dict()", value.children[0])
        elif value.tag in ("object", "parts"):
            yield f"type({place}).__name__", value.label


def _is_plain(value: Value) -> bool:
    """Whether it can be written out, briefly, so that it reads back the same."""

    def is_spellable(part: Value) -> bool:
        if not isinstance(part, Node):
            return True
        is_foreign = part.tag in ("object", "opaque") or part.label in ("DataFrame", "Series")
        return not is_foreign and all(map(is_spellable, part.children))

    if not is_spellable(value):
        return False
    shown = show(value)
    return len(shown) <= _LONGEST_VALUE and ", ...]" not in shown


def _roots(place: str) -> list[str]:
    """The variable that it starts from, unless it is a file's."""
    return re.findall(r"^(?:len\(|type\()?([^\W\d]\w*)\b(?!\(|\.path\.)", place)


def setup_lines(statements: list[str]) -> list[str]:
    """At a prompt, an expression would echo its value."""
    return [
        f"... {line}"
        if line[:1].isspace()
        else f">>> {'_ = ' * bool(parse_expression(line))}{line}"
        for line in statements
    ]


def with_named_arguments(
    call: str, header: Header, wanted: set[str], taken: set[str]
) -> tuple[list[str], dict[str, str], str]:
    """Put the `wanted` arguments in variables, so that an example can look at them afterwards."""
    node, assignments, names = parse_expression(call), [], {}
    if node is None or not wanted:
        return [], {}, call

    def named(parameter: str, value: ast.expr) -> ast.expr:
        if parameter not in wanted or isinstance(value, ast.Starred):
            return value
        if not isinstance(value, ast.Name):
            name = header.owner.lower() if parameter == "self" else parameter
            name += "_" * (name in taken or parse_expression(name) is None)
            assignments.append(f"{name} = {ast.unparse(value)}")
            value = ast.Name(name, ast.Load())
        names[parameter] = value.id
        return value

    receiver = node.func if isinstance(node, ast.Call) else node
    own = header.parameters[0].name if header.parameters else ""
    if isinstance(receiver, ast.Attribute) and header.binding in ("method", "property"):
        receiver.value = named(own, receiver.value)
    if isinstance(node, ast.Call):
        order = [own] if header.binding == "setter" else [p.name for p in header.passed]
        node.args[: len(order)] = map(named, order, node.args, strict=False)
        for keyword in node.keywords:
            keyword.value = named(keyword.arg or "", keyword.value)
    return assignments, names, ast.unparse(node)
