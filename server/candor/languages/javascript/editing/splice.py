"""Put a body into a function, in the file's own layout."""

import re

from candor.core.target import Candidate
from candor.core.text import Edit, Span, indentation, line_end, line_start
from candor.languages.javascript.replies.helpers import repeats_file
from candor.languages.javascript.replies.reading import has_long_text
from candor.languages.javascript.syntax.outline import Definition, Outline, closing_brace

# A JSDoc's own lines are indented by one space more.
_FIRST_INDENT = re.compile(r"(?m)^(\t| {2,8})[^\s*]")
_PROLOGUE = re.compile(r"""(?:#!.*\n)?(?:["']use \w+["'];?\n)*""")


class Splicer:
    def __init__(self, outline: Outline, definition: Definition) -> None:
        self._outline, self._block, self._target = outline, definition.body, definition.target
        text, signature = outline.text, definition.target.signature
        self.margin = indentation(text[line_start(text, signature.start) : signature.end])
        self.unit = found[1] if (found := _FIRST_INDENT.search(text)) else "  "
        self._brace = closing_brace(self._block)
        nodes = self._block.named_children if self._target.state != "written" else []
        inside = (node for node in nodes if self._brace is None or node.start_byte < self._brace)
        comments = (outline.tree.of(node) for node in inside if node.type == "comment")
        # The comments in a stub.
        self.kept = "".join(f"\n{self.margin}{self.unit}{comment}" for comment in comments)

    def body_edits(self, candidate: Candidate) -> list[Edit]:
        block, body, text = self._block, self._target.body, self._outline.text
        new = f"{self.kept}\n{self.indented(candidate.body, self.margin + self.unit)}"
        closing = f"\n{self.margin}}}"
        if block.type != "statement_block":
            return [Edit(body, f"{{{new}{closing}")]
        if self._brace is None or self._brace >= len(text):
            return [Edit(body, new + closing)]
        # Blank lines before the brace go; a brace on the same line moves down.
        last_line = text.rfind("\n", body.end, self._brace)
        if last_line < 0:
            return [Edit(Span(body.start, self._brace), new + closing[:-1])]
        return [Edit(Span(body.start, last_line), new)]

    def top_edits(self, candidate: Candidate) -> list[Edit]:
        text, prologue = self._outline.text, _PROLOGUE.match(self._outline.text)
        assert prologue
        imports = [node for node in self._outline.statements if node.type == "import_statement"]
        at = min(len(text), line_end(text, imports[-1].end_byte) + 1) if imports else prologue.end()
        new = "".join(f"{line}\n" for line in filter(self.is_new, candidate.imports))
        return [Edit(Span(at, at), new + "\n" * (not imports))] if new else []

    def is_new(self, statement: str) -> bool:
        return not repeats_file(statement, self._outline)

    def indented(self, body: str, margin: str) -> str:
        """A body with a string over several lines stays as it is, since spaces are text there."""
        whole = f"async function* _() {{\n{body}\n}}"
        may_be_long = "`" in body or "\\\n" in body
        if may_be_long and has_long_text(Outline(whole, self._outline.dialect).tree.root):
            return body if indentation(body) else margin + body
        lines = [(len(indentation(line)), line.lstrip(" \t")) for line in body.split("\n")]
        step = min((width for width, code in lines if width and code[:1] not in "*"), default=1)
        return "\n".join(
            f"{margin}{self.unit * (width // step)}{' ' * (width % step)}{code}" if code else ""
            for width, code in lines
        )
