"""How much of what a function really uses its prompt shows, with its body hidden.

Functions of installed packages, in modules too large for the prompt. Run it with an older
`server/` on PYTHONPATH to compare.
"""

import argparse
import ast
import re
import time
from collections import Counter
from collections.abc import Iterator
from statistics import median

from candor.core.target import Source, Target
from candor.core.text import indentation
from candor.languages.choose import open_function
from candor.languages.python.syntax.outline import outline_of
from candor.languages.python.syntax.snippets import parse_indented
from figures import share
from packages import SETS, draw_functions

BUDGET = 2000


def needs(source: Source, target: Target) -> Iterator[tuple[str, str]]:
    """The kind of each thing, and a pattern for a line that shows it."""
    outline, tree = outline_of(source.text), parse_indented(target.body.of(source.text))
    nodes = list(ast.walk(tree)) if tree else []
    names = {node.id for node in nodes if isinstance(node, ast.Name)} - {*target.name.split(".")}
    attributes = (node for node in nodes if isinstance(node, ast.Attribute))
    own = {node.attr for node in attributes if ast.unparse(node.value) in ("self", "cls")}
    methods = {one.short_name for one in outline.targets if "." in one.name} - {target.short_name}
    imported = {name for s in outline.statements if s.is_import for name in s.names}
    defined = {name for s in outline.statements for name in s.names} - imported
    yield from (("methods", rf"def {name}\b") for name in own & methods)
    yield from (("attributes", rf"\.{name}\b|^ +{name}\b") for name in own - methods)
    yield from (("helpers", rf"(?:def|class) {n}\b|^ *{n}\b.*=") for n in names & defined)
    yield from (("imports", rf"import (?:\([^)]*|.*)\b{name}\b") for name in names & imported)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, default="development")
    parser.add_argument("--functions", type=int, default=300)
    arguments = parser.parse_args()
    shown, needed, seconds = Counter(), Counter(), []
    for source, target in draw_functions(SETS[arguments.set][0], arguments.functions):
        text = source.text
        if len(text) - len(target.span.of(text)) <= BUDGET:
            continue
        stub = f"\n{indentation(target.span.of(text))}    pass"
        hidden = Source(text[: target.body.start] + stub + text[target.body.end :], source.path)
        function = open_function(hidden, target.key)
        started = time.process_time()
        context = function.prompting.context(BUDGET, lambda _: True)
        seconds.append(time.process_time() - started)
        found = [
            (kind, bool(re.search(line, context, re.MULTILINE)))
            for kind, line in needs(source, target)
        ]
        if own := [is_shown for kind, is_shown in found if kind in ("methods", "helpers")]:
            found.append(("functions with all their methods and helpers", all(own)))
        found.append(("functions with a call site", "# Used as in:" in context))
        needed.update(kind for kind, _ in found)
        shown.update(kind for kind, is_shown in found if is_shown)
    for kind in sorted(needed):
        print(f"{kind}: {share(shown[kind], needed[kind])}")
    print(f"median {median(seconds) * 1000:.0f} ms, longest {max(seconds) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
