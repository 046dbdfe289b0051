"""Spell an answered question as a JSDoc example."""

from collections.abc import Sequence

from candor.core.table import Change, Outcome
from candor.core.text import Edit, apply_edits
from candor.core.value import same
from candor.languages.javascript.inputs.values import show
from candor.languages.javascript.syntax.header import Header
from candor.languages.javascript.syntax.parsing import Tree, code_in, span_of, walk


def _distinguishing_changes(chosen: Outcome, rivals: Sequence[Outcome]) -> list[Change]:
    """The state afterwards, where the result alone does not tell the outcomes apart."""
    alike = [
        r
        for r in rivals
        if r is not chosen and r.kind == "returned" and same(r.value, chosen.value)
    ]
    unchanged = {c.place: c._replace(after=c.before) for rival in alike for c in rival.changed}
    own = {change.place: change for change in chosen.changed if alike or chosen.value is None}
    return list((unchanged | own).values())


def contrast(chosen: Outcome, rivals: Sequence[Outcome]) -> str:
    told = ", ".join(
        f"{c.place} is {show(c.after)}" for c in _distinguishing_changes(chosen, rivals)
    )
    is_printing = chosen.printed and chosen.value is None
    shown = f"prints {show(chosen.printed)}" if is_printing else show(chosen.value)
    return f"{shown} (and then {told})" if told else shown


def example_lines(
    source: str, chosen: Outcome, rivals: Sequence[Outcome], header: Header
) -> list[str]:
    *setup, call = source.split("\n")
    if chosen.kind == "raised":
        return [*setup, f"{call} // throws {next(iter(chosen.exception), 'Error')}"]
    tree, edits, checks = Tree(call), [], []
    places = {}
    for node in (n for n in walk(tree.root) if tree.field(n, "function").endswith(header.name)):
        callee, listed = code_in(node)[0], code_in(node)[-1]
        places = dict(
            zip(("".join(p.names) for p in header.parameters), code_in(listed), strict=False)
        )
        places |= {"this": code_in(callee)[0]} if code_in(callee) else {}
        break
    changes = [
        c for c in _distinguishing_changes(chosen, rivals) if c.place.partition(".")[0] in places
    ]
    for root in dict.fromkeys(change.place.partition(".")[0] for change in changes):
        name = "instance" if root == "this" else root
        if places[root].type == "identifier":
            name = tree.of(places[root])
        else:
            setup.append(f"const {name} = {tree.of(places[root])};")
            edits.append(Edit(span_of(places[root]), name))
        own = (c for c in changes if c.place.partition(".")[0] == root)
        checks += [f"{name}{c.place.removeprefix(root)} // => {show(c.after)}" for c in own]
    return [*setup, f"{apply_edits(call, edits)} // => {show(chosen.value)}", *checks]
