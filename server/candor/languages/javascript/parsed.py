"""A function in a snapshot of its file: what its specification, prompts and edits all read."""

from collections.abc import Mapping
from pathlib import Path

from candor.core.errors import CannotRunError
from candor.core.target import (
    Candidate,
    Source,
    Target,
)
from candor.core.text import (
    edited_part,
)
from candor.languages.javascript.editing.splice import Splicer
from candor.languages.javascript.spec import comments
from candor.languages.javascript.syntax.header import read_header
from candor.languages.javascript.syntax.outline import outline_of
from candor.languages.javascript.syntax.parsing import (
    Dialect,
)
from candor.languages.javascript.workspace.layout import Workspace
from candor.languages.javascript.workspace.modules import Modules
from candor.languages.javascript.workspace.resolver import Resolver


class ParsedFunction:
    def __init__(self, source: Source, target: Target, dialect: Dialect) -> None:
        self.source, self.target, self.dialect = source, target, dialect
        self.outline = outline_of(source.text, dialect)
        self.definition = self.outline.definitions[target.key]
        self.intent = comments.intent_lines(self.outline, target)
        self.words = "\n".join(line for _, line in self.intent)
        self.header = read_header(self.outline.tree, self.definition.node, target.name, self.words)
        self.splicer = Splicer(self.outline, self.definition)
        self.workspace = Workspace(source)
        self.resolver = Resolver(self.workspace)

    @property
    def head(self) -> str:
        opening = self.source.text[self.target.span.start : self.target.body.start]
        return opening + "{" * (self.definition.body.type != "statement_block") + self.splicer.kept

    def loaded_texts(self) -> Mapping[Path, str]:
        try:
            return Modules(self.resolver, self.source.text, self.dialect).texts
        except CannotRunError:
            return {}

    def spliced(self, candidate: Candidate) -> str:
        return edited_part(self.source.text, self.target.span, self.splicer.body_edits(candidate))
