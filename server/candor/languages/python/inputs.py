"""Choose the calls on which candidates are compared."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from random import Random
from typing import Any

from hypothesis import strategies as st

from candor.core.errors import CannotRunError
from candor.core.target import Example, Probe
from candor.languages.python import recipes
from candor.languages.python.examples import is_direct_call
from candor.languages.python.header import Header, Parameter
from candor.languages.python.mutations import boundary_variants, literals_in, random_variant
from candor.languages.python.recipes import Recipe, Shape
from candor.languages.python.snippets import bound_names, parse_expression, try_parse, used_names

MOST_INPUTS = 48
_LONGEST_SEED = 2000


@dataclass(frozen=True)
class Callee:
    header: Header
    # For a function that returns the target: the target, to be called in turn.
    then: Header | None = None


def generate_inputs(
    callees: Sequence[Callee],
    shapes: dict[str, Any],
    known: Sequence[Example],
    intent: str,
    seed: int,
) -> list[Probe]:
    """Boundaries, variants of the `known` calls and values of the hinted types, smallest first."""
    random = Random(seed)
    seeds = list(dict.fromkeys(chain.from_iterable(_seeds(known, c.header) for c in callees)))
    typed, obstacle = [], None
    for callee in callees:
        try:
            typed += _typed_calls(callee, shapes, has_seeds=bool(seeds), seed=seed)
        except CannotRunError as error:
            obstacle = error
    if obstacle and not seeds and not typed:
        raise CannotRunError(f"{obstacle}; add an example that calls the function")
    edges = _interleaved([list(boundary_variants(source)) for source in seeds[:3]])
    variants = [random_variant(random.choice(seeds), random) for _ in range(MOST_INPUTS) if seeds]
    domain = _Domain(intent, seeds)
    mixed = dict.fromkeys(_interleaved([seeds, edges, typed, variants]))
    taken = {example.probe.source for example in known}
    chosen = islice((s for s in mixed if s not in taken and domain.allows(s)), MOST_INPUTS)
    return [Probe(source) for source in sorted(chosen, key=len)]


def _interleaved(lists: list[list[str]]) -> list[str]:
    return [item for group in zip_longest(*lists) for item in group if item]


def _seeds(known: Sequence[Example], header: Header) -> Iterator[str]:
    """Each known call on its own, after the earlier statements whose variables it uses."""
    history: list[ast.Module] = []
    for example in known:
        tree = try_parse(example.probe.source)
        if tree is None or example.form == "raises" or len(example.probe.source) > _LONGEST_SEED:
            continue
        call = next((node for node in ast.walk(tree) if _exercises(node, header)), None)
        if call is not None:
            variables = {name for step in history for name in bound_names(step)}
            needs_history = example.probe.in_session and not variables.isdisjoint(used_names(call))
            source = "\n".join(map(ast.unparse, [*history * needs_history, call]))
            if len(source) <= _LONGEST_SEED:
                yield source
        if example.probe.in_session:
            history.append(tree)


def _exercises(node: ast.AST, header: Header) -> bool:
    if header.binding == "property":
        return isinstance(node, ast.Attribute) and node.attr == header.name
    return is_direct_call(node, header.spelled if header.name == "__init__" else header.name)


def _typed_calls(callee: Callee, shapes: dict[str, Any], has_seeds: bool, seed: int) -> list[str]:
    header = callee.header
    parameters = _parameters(header, shapes)
    if has_seeds and any(recipes.is_vague(p["shape"]) for p in parameters if not p["optional"]):
        return []
    receiver = _receiver(header, shapes["owner"])
    ending: Recipe = st.just("")
    if callee.then:
        ending = recipes.arguments(_parameters(callee.then, shapes)).map("({})".format)
    fixed = {
        position: recipes.boundaries(parameter["shape"])
        for position, parameter in enumerate(parameters)
    }

    def spell(parts: tuple[str, str, str]) -> str:
        owner, inside, rest = parts
        if header.binding == "property":
            return f"{owner}{header.name}"
        if header.binding == "setter":
            return f"setattr({owner[:-1]}, {header.name!r}, {inside})"
        if header.name == "__init__" and header.binding == "method":
            return f"{owner[:-1]}({inside})"
        is_private = owner and header.name.startswith("__") and not header.name.endswith("__")
        mangling = (
            "_" + shapes["owner"]["name"].rpartition(".")[2].lstrip("_") if is_private else ""
        )
        return f"{owner}{mangling}{header.name}({inside}){rest}"

    def calls(shaped: list[Shape], count: int) -> list[str]:
        strategy = st.tuples(receiver, recipes.arguments(shaped), ending).map(spell)
        return recipes.draw(strategy, count, seed)

    edges = []
    for position, options in fixed.items():
        if options:
            shaped = list(parameters)
            choice = {"kind": "choice", "options": options}
            shaped[position] = parameters[position] | {"shape": choice, "optional": False}
            edges.append(calls(shaped, len(options) + 2))
    return _interleaved([_interleaved(edges), calls(parameters, MOST_INPUTS * 2 // 3)])


def _receiver(header: Header, owner: Shape | None) -> Recipe:
    if owner is None or header.binding == "function":
        return st.just("")
    if header.binding in ("static", "class") or header.name == "__init__":
        return st.just(f"{owner.get('name') or owner['options'][0].rpartition('.')[0]}.")
    return recipes.recipe(owner).map("{}.".format)


def _parameters(header: Header, shapes: dict[str, Any]) -> list[Shape]:
    described = []
    for parameter in header.passed:
        shape = shapes["annotations"].get(parameter.annotation) or _shape_of_default(parameter)
        entry = {"name": parameter.name, "keyword": parameter.keyword_only, "shape": shape}
        if parameter.stars == 1:
            element = {"kind": "int"} if shape["kind"] == "any" else shape
            described.append(entry | {"optional": False, "shape": _spread(element)})
        elif not parameter.stars:
            described.append(entry | {"optional": bool(parameter.default)})
    return described


def _spread(element: Shape) -> Shape:
    return {"kind": "wrapped", "name": "*", "items": [{"kind": "list", "items": [element]}]}


def _shape_of_default(parameter: Parameter) -> Shape:
    default = parse_expression(parameter.default)
    value = getattr(default, "value", None)
    return {"kind": type(value).__name__ if isinstance(value, int | float) else "any"}


class _Domain:
    """Leaves out what the docstring rules out in so many words, unless a known call has it."""

    def __init__(self, intent: str, seeds: list[str]) -> None:
        words = re.sub(r"non-?\s?negative", "unsigned", intent.lower())
        positive = bool(re.search(r"\b(?:positive|natural) (?:int|number|float|whole)", words))
        self._banned = set()
        if (positive or "unsigned" in words) and "negative" not in words:
            self._banned |= {"negative", "zero"} if positive else {"negative"}
        if re.search(r"\bnon-?\s?empty\b|\b(?:not|never) (?:be )?empty\b", words):
            self._banned.add("empty")
        self._banned -= {trait for source in seeds for trait in _traits(source)}

    def allows(self, source: str) -> bool:
        return not self._banned or self._banned.isdisjoint(_traits(source))


def _traits(source: str) -> Iterator[str]:
    tree = try_parse(source)
    for _, value in literals_in(tree) if tree else ():
        if value in ("", [], (), {}, set()):
            yield "empty"
        for item in value if isinstance(value, list | tuple | set) else [value]:
            if type(item) in (int, float) and item <= 0:
                yield "negative" if item else "zero"
