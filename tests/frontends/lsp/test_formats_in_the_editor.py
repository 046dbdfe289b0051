"""Formats in the editor: a fault on its line, and a drawn format that joins its docstring."""

from editor import AUTOMATIC, Editor
from harness import eventually
from mock_endpoint import MockEndpoint

URI = "untitled:Untitled-1"
BROKEN = '''\
def size(data: bytes) -> int:
    """A size.

    format:
        size: u8
        assert size > 300
    """
'''
WORDS = '''\
def is_code(text: str) -> bool:
    """Whether it is valid: a letter in upper case, followed by two digits.

    >>> is_code("A12")
    True
    """
'''


def test_a_fault_stands_on_its_line_and_a_mended_format_needs_no_model(start):
    editor, endpoint = start("")
    editor.choose(at := editor.open(BROKEN), "Generate")
    found = eventually(lambda: editor.diagnostics.get(URI))
    assert (5, "bad-format") in [(one["range"]["start"]["line"], one["code"]) for one in found]
    editor.retype(URI, "300", "30")
    editor.choose(at := editor.at(URI, "size("), "Generate")
    editor.choose(at, "Apply")
    assert "require(size > 30" in editor.texts[URI] and not endpoint.messages
    eventually(lambda: not editor.diagnostics.get(URI))


def test_an_accepted_format_is_written_into_the_docstring_and_its_evidence_stays():
    def reply(message):
        if message.startswith("Write the format"):
            return '```python\nIS_CODE_FORMAT = r"""\n[A-Z]\\d\\d\n"""\n```'
        return "def is_code(text):\n    return len(text) == 4"

    with (
        MockEndpoint(reply) as endpoint,
        Editor(endpoint=endpoint.url, extensions=True, risk=0.9) as editor,
    ):
        editor.choose(at := editor.open(WORDS + "    pass‸\n"), "Generate")
        editor.accept(at, *editor.complete(at, AUTOMATIC))
        eventually(lambda: "    format:\n        [A-Z]\\d\\d\n\n    >>>" in editor.texts[URI])
        assert editor.texts[URI].startswith("import re\n")
        eventually(lambda: "Candor: Suggested" in editor.hover(editor.at(URI, "is_code(")))
