"""How tests are named. A file or a folder stands for all the tests in it."""

from __future__ import annotations

WHOLE_SUITE = "."


def without_parameters(node_id: str) -> str:
    file, mark, name = node_id.partition("::")
    return file + mark + name.partition("[")[0] or WHOLE_SUITE


def is_within(test: str, part: str) -> bool:
    return part in (test, WHOLE_SUITE) or test.startswith((f"{part}::", f"{part}/"))
