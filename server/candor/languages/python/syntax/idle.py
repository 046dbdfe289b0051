"""Tell an empty function that its callers use as a hook from one whose result they wait for."""

import re

from candor.core.target import Target
from candor.languages.python.syntax.outline import Outline

_PROMISE = re.compile(r"NotImplemented|\bTODO\b|\bFIXME\b|>>>")


def is_idle(outline: Outline, stub: Target) -> bool:
    """Written code in the file calls it, and never looks at what it gives."""
    text, node = outline.text, outline.definitions[stub.key].node
    returns = outline.source_of(node.child_by_field_name("return_type"))
    if returns not in ("", "None") or _PROMISE.search(stub.span.of(text)):
        return False
    call = rf"\b{re.escape(stub.short_name)}\("
    bodies = "\n".join(t.body.of(text) for t in outline.targets if t.state == "written")
    calls = len(re.findall(rf"(?<!def ){call}", bodies))
    statements = re.findall(rf"(?m)(?<![(,\[]\n)^[ \t]*(?:await )?(?:[\w()]+\.)*{call}", bodies)
    return 0 < calls == len(statements)
