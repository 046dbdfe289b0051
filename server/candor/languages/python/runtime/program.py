"""What the guest is sent: the function's module, and each candidate as it would be saved."""

import ast
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from candor.core.errors import CannotRunError
from candor.core.target import Candidate, Contract, Probe, Target
from candor.core.text import Edit, Span, apply_edits, edited_part, line_start, words_in
from candor.languages.edits import Bodies
from candor.languages.python.editing.bodies import PythonBodies
from candor.languages.python.parsed import ParsedFunction
from candor.languages.python.runtime.slicing import Script
from candor.languages.python.runtime.variables import variables_of_tests
from candor.languages.python.spec.specification import PythonSpecification
from candor.languages.python.syntax.idle import is_idle
from candor.languages.python.syntax.known_names import PROBE_FALLBACKS
from candor.languages.python.syntax.modules import Module, Modules, import_statements
from candor.languages.python.syntax.outline import (
    Outline,
    code_in,
    earlier_cells,
    field,
)
from candor.languages.python.syntax.parsing import placeholders
from candor.project.layout import is_installed


class Program:
    def __init__(self, parsed: ParsedFunction, bodies: Bodies | None = None) -> None:
        self.source, self.outline, self.definition = (
            parsed.source,
            parsed.outline,
            parsed.definition,
        )
        # The function whose code is swapped: the target, or the outermost one around it.
        self.outer, self.headers = parsed.outer, [parsed.header]
        if self.outer is not self.definition:
            if self.definition.ancestors[-1].type == "class_definition":
                raise CannotRunError("its class is defined inside a function, out of reach")
            self.headers.append(parsed.header_of(self.outer))
        self._parsed, self.tests = parsed, parsed.tests
        self.bodies = bodies or PythonBodies(parsed)

    @cached_property
    def contracts(self) -> list[Contract]:
        return PythonSpecification(self._parsed).contracts

    def saved(self, candidate: Candidate) -> Program:
        """The same function, in the file as it would be saved with that candidate."""
        text = apply_edits(self.source.text, self.bodies.edits(candidate))
        return Program(self._parsed.within(replace(self.source, text=text)))

    @cached_property
    def _own_pieces(self) -> list[tuple[int, str]]:
        return _pieces(self.outline)

    @cached_property
    def _script(self) -> Script:
        """Other modules may need any part of the file, so then nothing is left out."""
        path = self.source.path
        is_module = path and (path.with_name("__init__.py").exists() or is_installed(path))
        return Script([] if is_module else self._own_pieces)

    def needless(self, code: str) -> frozenset[int]:
        """The first lines of the top-level statements that need not run for `code`."""
        own = (self.outer.ancestors or [self.outer.node])[0]
        return self._script.needless({self.outline.name_of(own), *words_in(code)})

    def needless_on_import(self) -> frozenset[int]:
        """Fewer than `needless`: the statements that name the function stay."""
        name = self.headers[-1].spelled
        users = {line: text for line, text in self._own_pieces if name in words_in(text)}
        return self.needless("\n".join(users.values())).difference(users)

    def load_request(self, modules: Modules, needless: frozenset[int]) -> dict[str, Any]:
        return self.module_request(modules, needless) | self.function_request()

    def module_request(self, modules: Modules, needless: frozenset[int]) -> dict[str, Any]:
        needed = module_entries(modules.newly_needed("\n".join(self.source.preamble)))
        # Line 0 marks what is not part of this file.
        before = [(0, text) for cell in earlier_cells(self.source) for _, text in _pieces(cell)]
        before += [(0, statement) for statement in self._parsed.scope.signature_imports]
        needed[modules.name]["pieces"] = before + [
            p for p in self._own_pieces if p[0] not in needless
        ]
        return {
            "module": modules.name,
            "modules": needed,
            "unwritten": self._unwritten(),
            "folders": [str(folder) for folder in (self.tests.root, modules.top) if folder],
            "variables": list(os.environ),
            "environment": variables_of_tests(self.tests.settings, self.tests.files),
            "root": str(self.tests.root),
            "fallbacks": PROBE_FALLBACKS,
        }

    def function_request(self) -> dict[str, Any]:
        outline = self.outline
        annotations = {p.annotation for header in self.headers for p in header.parameters}
        return {
            "classes": [outline.name_of(node) for node in self.outer.ancestors],
            # A named tuple's class cannot be built if a method refers to it.
            "has_class_cell": any(
                "NamedTuple" not in outline.bases_of(c) for c in self.outer.ancestors[-1:]
            ),
            "outer_line": (outer_line := outline.line_number(self.outer.node.start_byte)),
            "kept": [outer_line],
            "line": outline.line_number(self.definition.node.start_byte),
            "annotations": sorted(annotations - {""}),
            "callee": self.headers[0].callee,
            "contracts": [
                [c.expression for c in self.contracts if c.kind == kind and not c.is_decorator]
                for kind in ("pre", "post")
            ],
            "is_async": any(header.is_async for header in self.headers),
        }

    @property
    def outer_lines(self) -> list[int]:
        """Of the functions that are in no other."""
        return [
            self.outline.line_number(one.node.start_byte)
            for one in self.outline.definitions.values()
            if all(node.type == "class_definition" for node in one.ancestors)
        ]

    @cached_property
    def mended_text(self) -> str:
        return mended(self.outline)

    def candidate_request(
        self, candidate: Candidate, new_probes: Sequence[Probe], modules: Modules
    ) -> dict[str, Any]:
        spliced = self.spliced(candidate)
        probed = "\n".join(probe.source for probe in new_probes if "import" in probe.source)
        code = "\n".join([spliced["prelude"], spliced["unit"], probed])
        return {"modules": module_entries(modules.newly_needed(code)), "candidate": spliced}

    def spliced(self, candidate: Candidate) -> dict[str, Any]:
        text = self.source.text
        start = line_start(text, self.outer.node.start_byte)
        unit = edited_part(
            text, Span(start, self.outer.target.span.end), self.bodies.body_edits(candidate)
        )
        prelude = "\n".join([*candidate.imports, *candidate.helpers])
        # Imported ahead, so that the first input is not charged for it.
        warm = [ast.unparse(node) for node in import_statements(f"{prelude}\n{unit}")]
        return {"unit": unit, "prelude": prelude, "warm": warm, "as_is": candidate.runs_as_is}

    def _unwritten(self) -> dict[int, str]:
        """Calling a stub or a broken function must not pass for the candidate's behaviour."""
        reasons = {}
        for target in self.outline.targets:
            line = self.outline.line_number(target.signature.start)
            if target.state == "stub" and not self._is_hook(target):
                reasons[line] = f"it calls {target.name}, which is not written yet"
            elif any(target.span.holds(broken.start) for broken in self.outline.broken):
                reasons[line] = f"it calls {target.name}, which has a syntax error"
        return reasons

    def _is_hook(self, stub: Target) -> bool:
        """It does nothing, and the code that calls it expects nothing back."""
        return stub != self.definition.target and is_idle(self.outline, stub)


def module_entries(modules: dict[str, Module]) -> dict[str, Any]:
    return {
        name: {
            "path": str(module.path),
            "folder": module.folder and str(module.folder),
            "is_bare_folder": module.path == module.folder,
            "pieces": [(1, module.text)],
        }
        for name, module in modules.items()
    }


@lru_cache(maxsize=16)
def mended(outline: Outline) -> str:
    """So that it compiles, with every line in its place."""
    mends = placeholders(outline.text, outline.broken)
    for definition in outline.definitions.values():
        if not code_in(field(definition.node, "body")):
            colon = definition.target.signature.end
            mends.append(Edit(Span(colon, colon), " pass"))
    return apply_edits(outline.text, mends)


def _pieces(outline: Outline) -> list[tuple[int, str]]:
    """Top-level statements with their lines."""
    lines = mended(outline).split("\n")
    rows = [[outline.line_number(offset) for offset in s.span] for s in outline.statements]
    spans: dict[int, int] = {}
    for first, last in rows:
        previous = next(reversed(spans), 0)
        spans[previous if spans.get(previous) == first else first] = last
    return [(first, "\n".join(lines[first - 1 : last])) for first, last in spans.items()]
