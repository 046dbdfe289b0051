"""Choose the calls on which candidates are compared."""

import ast
from collections.abc import Iterator, Sequence
from random import Random

from hypothesis import strategies as st

from candor.core.errors import CannotRunError
from candor.core.target import Example
from candor.languages.python.inputs import recipes
from candor.languages.python.inputs.calls import Callee
from candor.languages.python.inputs.mutations import boundary_variants, random_variant
from candor.languages.python.inputs.recipes import Recipe, Shape
from candor.languages.python.spec.examples import is_direct_call
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.snippets import bound_names, try_parse, used_names
from candor.languages.variants import MOST_INPUTS, interleaved

_LONGEST_SEED = 2000


def generate_calls(callees: Sequence[Callee], seeds: list[str], seed: int) -> list[str]:
    """Boundaries, variants of the `seeds` and values of the hinted types, evenly mixed."""
    random = Random(seed)
    typed, obstacle = [], None
    for callee in callees:
        try:
            typed += _typed_calls(callee, has_seeds=bool(seeds), seed=seed)
        except CannotRunError as error:
            obstacle = error
    if obstacle and not seeds and not typed:
        raise CannotRunError(f"{obstacle}; add an example that calls the function")
    edges = interleaved([list(boundary_variants(source)) for source in seeds[:3]])
    variants = [random_variant(random.choice(seeds), random) for _ in range(MOST_INPUTS) if seeds]
    return list(dict.fromkeys(interleaved([seeds, edges, typed, variants])))


def known_calls(known: Sequence[Example], header: Header) -> Iterator[str]:
    """Each known call on its own, after the earlier statements whose variables it uses."""
    history: list[ast.Module] = []
    for example in known:
        tree = None if example.probe.is_test else try_parse(example.probe.source)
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


def _typed_calls(callee: Callee, has_seeds: bool, seed: int) -> list[str]:
    parameters = callee.parameters
    if has_seeds and any(recipes.is_vague(p["shape"]) for p in parameters if not p["optional"]):
        return []
    receiver = recipes.recipe(callee.receiver)
    ending: Recipe = st.just("")
    if callee.then:
        ending = recipes.arguments(callee.then.parameters).map("({})".format)

    def calls(shaped: list[Shape], count: int) -> list[str]:
        call = st.builds(callee.spell, receiver, recipes.arguments(shaped))
        return recipes.draw(st.tuples(call, ending).map("".join), count, seed)

    edges = []
    for position, parameter in enumerate(parameters):
        if options := recipes.boundaries(parameter["shape"]):
            shaped = list(parameters)
            choice = {"kind": "choice", "options": options}
            shaped[position] = parameter | {"shape": choice, "optional": False}
            edges.append(calls(shaped, len(options) + 2))
    return interleaved([interleaved(edges), calls(parameters, MOST_INPUTS * 2 // 3)])
