"""Open documents, and the one place where the protocol's positions meet our offsets."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import Workspace

from candor.core.target import Source, Target
from candor.core.text import Edit, Lines, Span, indentation, line_end_of, line_start, with_lf
from candor.languages.base import Language
from candor.languages.choose import BY_EDITOR_NAME

_BOM = "\ufeff"
# The sides of the diffs that we show.
_DIFF_SCHEME = "candor-diff:"


class Document:
    """An immutable snapshot."""

    def __init__(self, uri: str, raw: str, version: int | None, language: Language, encoding: str):
        self.uri, self.raw, self.version, self.language = uri, raw, version, language
        self.text = with_lf(raw).removeprefix(_BOM)
        self._encoding = encoding
        self._bom_width = Lines(_BOM, encoding).position(1)[1] * raw.startswith(_BOM)

    @cached_property
    def _lines(self) -> Lines:
        return Lines(self.text, self._encoding)

    @cached_property
    def _in_order(self) -> Sequence[Target]:
        return self.language.targets(self.text)

    @cached_property
    def targets(self) -> dict[tuple[str, int], Target]:
        return {target.key: target for target in self._in_order}

    def offset(self, position: types.Position) -> int:
        column = position.character - (0 if position.line else self._bom_width)
        return self._lines.offset(position.line, column)

    def position(self, offset: int) -> types.Position:
        line, column = self._lines.position(offset)
        return types.Position(line, column + (0 if line else self._bom_width))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.start), self.position(span.end))

    def line_span(self, number: int) -> Span:
        """The text of a line, counted from one."""
        start, end = (self._lines.offset(number - 1, column) for column in (0, len(self.text) * 4))
        return Span(start + len(indentation(self.text[start:end])), end)

    def with_own_line_ends(self, text: str) -> str:
        return text.replace("\n", line_end_of(self.raw))

    def text_edits(self, edits: Iterable[Edit]) -> list[types.TextEdit]:
        return [types.TextEdit(self.range(e.span), self.with_own_line_ends(e.text)) for e in edits]

    def target_at(self, offset: int) -> Target | None:
        """The innermost function there. Blank lines below a function can still be its body."""
        start, end = line_start(self.text, offset), offset
        while end and self.text[end - 1].isspace():
            end -= 1
        is_blank = end <= start and not self.text[offset : offset + 200].partition("\n")[0].strip()
        before = bisect_right(self._in_order, offset, key=lambda target: target.span.start)
        for target in (self._in_order[at] for at in reversed(range(before))):
            if target.span.end < end and "." not in target.name:
                break
            if target.span.holds(offset):
                return target
            if is_blank and target.span.holds(end):
                own = target.signature.start - line_start(self.text, target.signature.start)
                if target.state == "stub" or offset - start > own:
                    return target
        return None


class Documents(Workspace):
    watched: tuple[Path, ...] = ()
    revision = 0

    def files_changed(self) -> None:
        self.revision += 1

    @cached_property
    def _snapshots(self) -> dict[str, Document]:
        return {}

    @property
    def _encoding(self) -> str:
        return types.PositionEncodingKind(self.position_encoding or "utf-16").value

    def update_text_document(
        self,
        text_doc: types.VersionedTextDocumentIdentifier,
        change: types.TextDocumentContentChangeEvent,
    ) -> None:
        """pygls also ends lines at form feeds and U+2028, which misplaces edits."""
        if isinstance(change, types.TextDocumentContentChangePartial):
            raw = self.get_text_document(text_doc.uri).source
            lines, ends = Lines(raw, self._encoding), (change.range.start, change.range.end)
            start, end = (lines.offset(at.line, at.character) for at in ends)
            change = types.TextDocumentContentChangeWholeDocument(
                raw[:start] + change.text + raw[end:]
            )
        super().update_text_document(text_doc, change)

    def snapshot(self, uri: str) -> Document | None:
        """None unless it is open and in a language that we know."""
        opened = self.get_text_document(uri)
        language = BY_EDITOR_NAME.get(opened.language_id or "")
        if language is None or uri.startswith(_DIFF_SCHEME):
            return None
        known = self._snapshots.get(uri)
        if known is None or known.raw is not opened.source or known.version != opened.version:
            known = Document(uri, opened.source, opened.version, language, self._encoding)
            self._snapshots[uri] = known
        return known

    def forget(self, uri: str) -> None:
        for known in (self._snapshots, self._as_opened, self._stubs):
            known.pop(uri, None)

    @cached_property
    def _as_opened(self) -> dict[str, Document]:
        return {}

    @cached_property
    def _stubs(self) -> dict[str, set[tuple[str, int]]]:
        return {}

    def opened(self, uri: str) -> None:
        """Only kept: it is parsed if lenses are ever asked for."""
        if document := self.snapshot(uri):
            self._as_opened[uri] = document

    def filled_stubs(self, document: Document) -> set[tuple[str, int]]:
        """Documented stubs that have since gained a body, as from another assistant."""
        seen = self._stubs.setdefault(document.uri, set())
        for one in {self._as_opened.pop(document.uri, document), document}:
            seen.update(key for key, t in one.targets.items() if t.state == "stub" and t.docstring)
        return {
            key
            for key in seen
            if key in document.targets and document.targets[key].state == "written"
        }

    def source_of(self, document: Document) -> Source:
        path, preamble = path_of(document.uri), []
        if notebook := self.get_notebook_document(cell_uri=document.uri):
            uris = [cell.document for cell in notebook.cells]
            cells = map(self.snapshot, uris[: uris.index(document.uri)])
            preamble = [cell.text for cell in cells if cell]
            # It runs as a module of its own, beside the notebook.
            path = (file := path_of(notebook.uri)) and file.with_name("__notebook__.py")
        unsaved = self.unsaved()
        return Source(
            document.text,
            path,
            tuple(preamble),
            unsaved,
            self.watched,
            self.revision,
            in_editor=True,
        )

    def unsaved(self) -> dict[Path, str]:
        opened = filter(None, (self.snapshot(one.uri) for one in self.text_documents.values()))
        return {file: document.text for document in opened if (file := path_of(document.uri))}


def name_of(uri: str) -> str:
    return unquote(re.split("[/:]", uri.partition("#")[0])[-1])


def path_of(uri: str) -> Path | None:
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(path).resolve() if path else None
