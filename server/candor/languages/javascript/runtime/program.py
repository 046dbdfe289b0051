"""What the guest is sent: the module as it would be saved, with the hooks that let it watch."""

import json
from dataclasses import dataclass, replace
from typing import Any

from candor.core.target import Candidate, Contract, Source, Target
from candor.core.text import Edit, apply_edits
from candor.languages.javascript.editing.splice import Splicer
from candor.languages.javascript.runtime.coverage import Watched
from candor.languages.javascript.syntax.header import Header
from candor.languages.javascript.syntax.modules import Modules
from candor.languages.javascript.syntax.outline import Outline
from candor.languages.javascript.syntax.parsing import words_in

_ABSENT = {
    name: f"it needs {name}, which the sandbox does not have"
    for name in ("document", "window", "HTMLElement", "React", "__dirname", "__filename")
}
_ALWAYS_THERE = {"arguments", "undefined", "require", "module", "exports"}
# Evaluating in the module's own scope reaches what it does not export.
_OPENING = "__candor.keep((code) => eval(code));"


@dataclass(frozen=True)
class Program:
    source: Source
    outline: Outline
    target: Target
    header: Header
    splicer: Splicer
    contracts: list[Contract]

    def request(self, candidate: Candidate, traced: bool) -> dict[str, Any]:
        watched = Watched(candidate.body, self.outline.dialect, traced)
        spliced = Outline(
            apply_edits(self.source.text, self._edits(replace(candidate, body=watched.body))),
            self.outline.dialect,
        )
        modules, tree = Modules(self.source, spliced), spliced.tree
        modules.entries[-1]["text"] = _OPENING + modules.entries[-1]["text"]
        # If another part of the file does not parse, loading it will say so.
        own = spliced.definitions.get(self.target.key)
        free = tree.used(own.body) - tree.declared(own.node) if own else set()
        known = (spliced.binders.keys() - modules.unavailable.keys()) | _ALWAYS_THERE
        return {
            "modules": modules.entries,
            "unavailable": _ABSENT | modules.unavailable,
            "free": [] if candidate.runs_as_is else sorted(free - known),
            "marks": watched.marks,
            "throws": "throw" in words_in(candidate.body),
            "pre": [contract.expression for contract in self.contracts if contract.kind == "pre"],
            "post": [contract.expression for contract in self.contracts if contract.kind == "post"],
        }

    def _edits(self, candidate: Candidate) -> list[Edit]:
        header = self.header
        has_state = header.owner and not header.is_static and header.name != "constructor"
        given = f"({{ {', '.join(header.names)} }}, {'this' if has_state else 'null'})"
        hook = f"__candor.enter{given};"
        if header.is_async:
            # Waiting for nothing would change the order in which its steps run.
            hook = f"{{ const __wait = __candor.enterAsync{given}; if (__wait) await __wait; }}"
        watched = replace(candidate, body=f"{hook}\n{candidate.body}")
        # Calling a stub must not pass for the candidate's behaviour.
        unwritten = [
            Edit(other.body, f"__candor.unwritten({json.dumps(other.name)});")
            for other in (definition.target for definition in self.outline.definitions.values())
            if other.state == "stub" and other != self.target
        ]
        return unwritten + self.splicer.top_edits(watched) + self.splicer.body_edits(watched)
