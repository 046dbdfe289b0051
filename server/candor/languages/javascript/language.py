"""JavaScript and TypeScript, as a `Language`."""

from collections.abc import Sequence
from dataclasses import dataclass

from candor.core.errors import InputError
from candor.core.target import Example, Source, Target
from candor.languages.base import Function
from candor.languages.javascript.syntax.outline import outline_of
from candor.languages.javascript.syntax.parsing import Dialect, without_remarks


@dataclass(frozen=True)
class JavaScript:
    name: str
    dialect: Dialect

    def encoding_of(self, data: bytes) -> str:
        return "utf-8-sig" if data.startswith(b"\xef\xbb\xbf") else "utf-8"

    def targets(self, text: str) -> Sequence[Target]:
        return [one.target for one in outline_of(text, self.dialect).definitions.values()]

    def first_error_line(self, text: str) -> int | None:
        return outline_of(text, self.dialect).first_error_line

    def bare(self, code: str) -> str:
        return without_remarks(code, self.dialect)

    def open(
        self,
        source: Source,
        target: Target,
        cursor: int | None = None,
        borrowed: Sequence[Example] = (),
    ) -> Function:
        from candor.languages.javascript.function import javascript_function
        from candor.languages.javascript.parsed import ParsedFunction

        if cursor is not None:
            raise InputError(f"In {self.name}, Candor writes whole bodies. Empty this one first.")
        return javascript_function(
            ParsedFunction(source, target, self.dialect), self.name, borrowed
        )
