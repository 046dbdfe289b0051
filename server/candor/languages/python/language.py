"""Python, as a `Language`."""

import tokenize
from collections.abc import Sequence

from candor.core.target import Example, Source, Target
from candor.languages.base import Function
from candor.languages.python.syntax.outline import outline_of
from candor.languages.python.syntax.snippets import without_remarks


class Python:
    name = "Python"

    def encoding_of(self, data: bytes) -> str:
        """Raises `SyntaxError` where Python itself would."""
        return tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)[0]

    def targets(self, text: str) -> Sequence[Target]:
        return outline_of(text).targets

    def first_error_line(self, text: str) -> int | None:
        return outline_of(text).first_error_line

    def bare(self, code: str) -> str:
        return without_remarks(code)

    def open(
        self,
        source: Source,
        target: Target,
        cursor: int | None = None,
        borrowed: Sequence[Example] = (),
    ) -> Function:
        # Lenses need only the outline, so the rest loads on first use.
        from candor.languages.python.function import python_function

        return python_function(source, target, cursor, borrowed)
