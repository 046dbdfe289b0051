"""What the guest is sent: the module as it would be saved, with the hooks that let it watch."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from candor.core.target import Candidate, Contract
from candor.core.text import Edit, apply_edits, shorten
from candor.languages.javascript.parsed import ParsedFunction
from candor.languages.javascript.runtime.coverage import Watched
from candor.languages.javascript.syntax.outline import Outline
from candor.languages.javascript.syntax.parsing import words_in
from candor.languages.javascript.workspace.modules import Modules

_ABSENT = {
    name: f"it needs {name}, which the sandbox does not have"
    for name in ("document", "window", "HTMLElement", "React")
}
_MOST_FALSE_STARTS = 3
_ALWAYS_THERE = {
    "arguments",
    "undefined",
    "require",
    "module",
    "exports",
    "__dirname",
    "__filename",
}
# Evaluating in the module's own scope reaches what it does not export.
_OPENING = "__candor.keep((code) => eval(code));"


@dataclass
class Program:
    parsed: ParsedFunction
    contracts: list[Contract]
    # The classes and enums of other files that its inputs may name.
    offered: Mapping[str, Path]
    # See `Modules`.
    refused: dict[str, str] | None
    # How often loading began at a point of a circle of imports from which it cannot.
    false_starts: int = 0

    def adapts(self, report: Mapping[str, Any], modules: Modules) -> bool:
        """Whether the guest's report of a failed load has shown another way to load."""
        broken = {url: shorten(str(why)) for url, why in dict(report.get("broken", {})).items()}
        if self.refused is not None and broken.keys() & modules.packages:
            # Only a function that uses such a package is lost with it.
            self.refused |= broken
            return True
        is_circular = bool(report.get("isCircular")) and self.false_starts < _MOST_FALSE_STARTS
        self.false_starts += is_circular
        return is_circular

    def request(self, candidate: Candidate, traced: bool) -> tuple[Modules, dict[str, Any]]:
        parsed = self.parsed
        watched = Watched(candidate.body, parsed.dialect, traced)
        text = apply_edits(parsed.source.text, self._edits(replace(candidate, body=watched.body)))
        spliced = Outline(text, parsed.dialect)
        modules = Modules(parsed.resolver, text, parsed.dialect, self.offered, self.refused)
        modules.entries[0].text, tree = _OPENING + modules.entries[0].text, spliced.tree
        # `require` cannot wait for a module to load. Imports find their own order.
        required = {number for module in modules.entries for number in module.required.values()}
        first = [number for number in modules.order if number and number in required]
        # If another part of the file does not parse, loading it will say so.
        own = spliced.definitions.get(parsed.target.key)
        free = tree.used(own.body) - tree.declared(own.node) if own else set()
        known = (spliced.binders.keys() - modules.unavailable.keys()) | _ALWAYS_THERE
        starts = [0, *modules.importers][: _MOST_FALSE_STARTS + 1][self.false_starts :] or [0]
        return modules, {
            "mayStartElsewhere": len(starts) > 1,
            "order": [*first, starts[0], 0, *modules.offering.values()],
            "packages": modules.packages,
            "unavailable": _ABSENT | modules.unavailable,
            "free": [] if candidate.runs_as_is else sorted(free - known),
            "marks": watched.marks,
            "throws": "throw" in words_in(candidate.body),
            "pre": [contract.expression for contract in self.contracts if contract.kind == "pre"],
            "post": [contract.expression for contract in self.contracts if contract.kind == "post"],
        }

    def _edits(self, candidate: Candidate) -> list[Edit]:
        header, splicer = self.parsed.header, self.parsed.splicer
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
            for other in (one.target for one in self.parsed.outline.definitions.values())
            if other.state == "stub" and other != self.parsed.target
        ]
        return unwritten + splicer.top_edits(watched) + splicer.body_edits(watched)
