"""Where a sampled row ends. These run in the model's process, on every token."""

import re

# Strings are matched so that their lines are passed over; one still open runs to the end.
_LINE_OR_STRING = re.compile(
    r'"""[\s\S]*?(?:"""|\Z)'
    r"|'''[\s\S]*?(?:'''|\Z)"
    r'|"(?:[^"\\\n]|\\.)*"'
    r"|'(?:[^'\\\n]|\\.)*'"
    r"|#.*|(?P<fence>```)|\n(?P<indent>[ \t]*)(?=[^\s)\]}])"
)
_HELPER = re.compile(r"(?:def|class) (\w+)[(:]")
_UNFINISHED_HELPER = re.compile(r"(?:de?|def(?: \w*)?|cl?a?s?|class(?: \w*)?)\Z")
_REPEATS_TO_GIVE_UP = 4


def function_end(indent: int, text: str) -> int | None:
    """At the first line outside the function, unless it starts a helper that the body calls."""
    for found in _LINE_OR_STRING.finditer(text):
        if found["fence"]:
            return found.start()
        if found["indent"] is None or len(found["indent"]) > indent:
            continue
        if indent == 0 and _UNFINISHED_HELPER.match(text, found.end()):
            return None
        helper = _HELPER.match(text, found.end()) if indent == 0 else None
        if not (helper and re.search(rf"\b{helper[1]}\(", text[: found.start()])):
            return found.start()
    return 0 if _is_looping(text) else None


def _is_looping(text: str) -> bool:
    """A small model that has repeated the same long line this often does not recover."""
    lines = [line.strip() for line in text.split("\n")[:-1]]
    return bool(lines) and len(lines[-1]) > 24 and lines.count(lines[-1]) >= _REPEATS_TO_GIVE_UP
