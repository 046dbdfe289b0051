"""What the guest is sent: the function's module, and each candidate as it would be saved."""

import ast
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from candor.core.target import Candidate, Contract, Probe, Source
from candor.core.text import Edit, Span, apply_edits, edited_part, line_start
from candor.languages.python.runtime.slicing import Script
from candor.languages.python.spec.project_tests import ProjectTests
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.known_names import PROBE_FALLBACKS
from candor.languages.python.syntax.modules import Module, Modules, import_statements
from candor.languages.python.syntax.outline import Definition, Outline, code_in, field, outline_of
from candor.languages.python.syntax.parsing import placeholders
from candor.languages.python.syntax.snippets import words_in
from candor.project.layout import is_installed

_MAGIC = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)


def earlier_cells(source: Source) -> list[Outline]:
    return [outline_of(_MAGIC.sub(r"\1pass", cell)) for cell in source.preamble]


@dataclass(frozen=True)
class Program:
    source: Source
    outline: Outline
    definition: Definition
    # The function whose code is swapped: the target, or the outermost one around it.
    outer: Definition
    headers: tuple[Header, ...]
    signature_imports: tuple[str, ...]
    tests: ProjectTests
    contracts: list[Contract]
    body_edits: Callable[[Candidate], list[Edit]]
    self_contained: Callable[[Candidate], Candidate]
    # The same function, in the file as it would be saved with a candidate.
    saved: Callable[[Candidate], Program]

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
        outline = self.outline
        needed = module_entries(modules.newly_needed("\n".join(self.source.preamble)))
        # Line 0 marks what is not part of this file.
        before = [(0, text) for cell in earlier_cells(self.source) for _, text in _pieces(cell)]
        before += [(0, statement) for statement in self.signature_imports]
        needed[modules.name]["pieces"] = before + [
            p for p in self._own_pieces if p[0] not in needless
        ]
        annotations = {p.annotation for header in self.headers for p in header.parameters}
        return {
            "module": modules.name,
            "modules": needed,
            "classes": [outline.name_of(node) for node in self.outer.ancestors],
            # A named tuple's class cannot be built if a method refers to it.
            "has_class_cell": any(
                "NamedTuple" not in outline.bases_of(c) for c in self.outer.ancestors[-1:]
            ),
            "outer_line": outline.line_number(self.outer.node.start_byte),
            "line": outline.line_number(self.definition.node.start_byte),
            "unwritten": self._unwritten(),
            "annotations": sorted(annotations - {""}),
            "folders": [str(folder) for folder in (self.tests.root, modules.top) if folder],
            "variables": list(os.environ),
            "root": str(self.tests.root),
            "callee": self.headers[0].callee,
            "contracts": [
                [c.expression for c in self.contracts if c.kind == kind and not c.is_decorator]
                for kind in ("pre", "post")
            ],
            "fallbacks": PROBE_FALLBACKS,
            "is_async": any(header.is_async for header in self.headers),
        }

    def suite_request(self) -> dict[str, Any]:
        line = self.outline.line_number(self.definition.node.start_byte)
        return {
            "real_root": str(self.tests.root),
            "line": line,
            "lines": [self.outline.line_number(offset) for offset in self.definition.target.span],
            "unwritten": {at: why for at, why in self._unwritten().items() if at != line},
            "options": self.tests.settings.options,
            "spelled": self.headers[0].spelled,
        }

    @cached_property
    def mended_text(self) -> str:
        return _mended(self.outline)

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
            text, Span(start, self.outer.target.span.end), self.body_edits(candidate)
        )
        prelude = "\n".join([*candidate.imports, *candidate.helpers])
        # Imported ahead, so that the first input is not charged for it.
        warm = [ast.unparse(node) for node in import_statements(f"{prelude}\n{unit}")]
        return {"unit": unit, "prelude": prelude, "warm": warm}

    def _unwritten(self) -> dict[int, str]:
        """Calling a stub or a broken function must not pass for the candidate's behaviour."""
        reasons = {}
        for target in self.outline.targets:
            line = self.outline.line_number(target.signature.start)
            if target.state == "stub":
                reasons[line] = f"it calls {target.name}, which is not written yet"
            elif any(target.span.holds(broken.start) for broken in self.outline.broken):
                reasons[line] = f"it calls {target.name}, which has a syntax error"
        return reasons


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


def _mended(outline: Outline) -> str:
    """So that it compiles, with every line in its place."""
    mends = placeholders(outline.text, outline.broken)
    for definition in outline.definitions.values():
        if not code_in(field(definition.node, "body")):
            colon = definition.target.signature.end
            mends.append(Edit(Span(colon, colon), " pass"))
    return apply_edits(outline.text, mends)


def _pieces(outline: Outline) -> list[tuple[int, str]]:
    """Top-level statements with their lines."""
    lines = _mended(outline).split("\n")
    rows = [[outline.line_number(offset) for offset in s.span] for s in outline.statements]
    spans: dict[int, int] = {}
    for first, last in rows:
        previous = next(reversed(spans), 0)
        spans[previous if spans.get(previous) == first else first] = last
    return [(first, "\n".join(lines[first - 1 : last])) for first, last in spans.items()]
