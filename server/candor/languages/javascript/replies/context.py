"""The code around a function: what a model should see, and what its evidence rests on."""

from tree_sitter import Node

from candor.core.text import line_start
from candor.languages.javascript.spec.comments import commented
from candor.languages.javascript.syntax.outline import Definition, Outline
from candor.languages.javascript.syntax.parsing import code_in, span_of, words_in

_LONGEST_WHOLE, _LONGEST_LINE = 500, 200


def surroundings(outline: Outline, definition: Definition, code: str) -> list[Node]:
    """The rest of its class, the top-level statements that `code` names, and what those name."""
    start, owner = definition.target.signature.start, definition.owner
    found = dict.fromkeys(code_in(owner.children[-1]) if owner else [])
    pending = sorted(seen := words_in(code))
    for word in pending:
        for node in outline.binders.get(word, ()):
            if not node.start_byte <= start < node.end_byte:
                found[node] = None
                pending += sorted(more := words_in(outline.tree.of(node)) - seen)
                seen |= more
    return [node for node in found if not node.start_byte <= start < node.end_byte]


def context(outline: Outline, definition: Definition, head: str, budget: int) -> str:
    """Ends where the function begins. The line that opens its class is always there."""
    owner, text = definition.owner, outline.text
    chosen = (
        {(True, 0): text[owner.start_byte : owner.children[-1].start_byte + 1]} if owner else {}
    )
    stubs = [d.target.body.start for d in outline.definitions.values() if d.target.state == "stub"]
    imports = [node for node in outline.statements if node.type == "import_statement"]
    for node in dict.fromkeys([*surroundings(outline, definition, head), *imports]):
        before = text[
            max(line_start(text, node.start_byte), node.start_byte - 40) : node.start_byte
        ]
        piece = before * before.isspace() + outline.tree.of(node)
        if len(piece) > _LONGEST_WHOLE:
            piece = commented(piece[:_LONGEST_LINE].partition("\n")[0])
        # A model that is shown empty bodies writes empty bodies.
        if len(piece.encode()) + 2 <= budget and not any(map(span_of(node).holds, stubs)):
            chosen[node.parent != outline.tree.root, node.start_byte] = piece
            budget -= len(piece.encode()) + 2
    return "".join(f"{chosen[place]}\n\n" for place in sorted(chosen))
