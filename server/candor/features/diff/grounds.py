"""What a function rests on directly: functions, and changed constants, imports and classes."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from candor.features.changes import Changes, Node
from candor.languages.choose import language_of

# A function's file and name.
type Place = tuple[Path, str]

_CONSTRUCTORS = {"__init__", "__new__", "__post_init__", "constructor"}


@dataclass
class Grounds:
    functions: set[Place] = field(default_factory=set)
    # All else that changed, each with its code before and now.
    changed: dict[Place, tuple[str, str]] = field(default_factory=dict)


def grounds_of(start: Place, code: str, changes: Changes, compared: Container[Place]) -> Grounds:
    """Found by name. A function that is not `compared` itself counts as a constant does."""
    found, words = Grounds(), _words(code)
    path, name = start
    pending = _used((path, (f"={name}",)), [code], changes)
    seen: set[Node] = {(path, (f"={name}",)), *pending}
    while pending:
        path, dotted = node = pending.pop()
        before, now = changes.names(path)
        head = dotted[0] if dotted else ""
        steps: Iterable[Node]
        if not dotted:
            named = words.intersection(now) or now
            steps = [(path, (key,)) for key in named if key[0] not in "=@"]
        elif f"={head}" in now:
            steps = [(path, (f"={head}",))]
        elif f"@{head}" in now:
            members = (f"={head}.{word}" for word in words | _CONSTRUCTORS)
            steps = [(path, (key,)) for key in (f"@{head}", *members) if key in now]
        elif head[0] == "=" and (path, head[1:]) in compared:
            found.functions.add((path, head[1:]))
            continue
        else:
            if changes.is_changed(node):
                key = head if head in before or head in now else "*"
                bare = language_of(path).bare
                old, new = ("\n".join(map(bare, side.get(key, ()))) for side in (before, now))
                if old != new:
                    found.changed[path, key.lstrip("=@")] = old, new
            if head[0] == "=":
                words |= _words(" ".join(now.get(head, ())))
                steps = _used(node, now.get(head, ()), changes)
            else:
                steps = changes.uses(node)
        pending += (fresh := [step for step in steps if step not in seen])
        seen.update(fresh)
    return found


def _used(function: Node, codes: Sequence[str], changes: Changes) -> list[Node]:
    """By its code, and not only by a comment, a string or a local variable of the same name."""
    path = function[0]
    members = _words(" ".join(codes)) | _CONSTRUCTORS
    free = set[str]().union(*(changes.free_names(path, code) for code in codes))

    def is_named(node: Node) -> bool:
        head = node[1][0] if node[1] else ""
        if node[0] != path or head[:1] in ("@", ""):
            return True
        return head[1:].rpartition(".")[2] in members if head[0] == "=" else head in free

    return list(filter(is_named, changes.uses(function)))


def _words(code: str) -> set[str]:
    return set(re.findall(r"[\w$#]+", code))
