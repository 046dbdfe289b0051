"""The comment by which a user keeps a function from being checked."""

import re

from candor.core.target import Target
from candor.core.text import Span, line_end, line_start
from candor.languages.base import Function
from candor.languages.choose import language_of

_MARK = re.compile(r"(?:#|//)[ \t]*candor:[ \t]*ignore\b")


def is_marked_ignored(function: Function) -> bool:
    """The comment stands directly above it, or in it and in no function within it."""
    text = function.source.text
    if not _MARK.search(text):
        return False
    comments = function.prompting.comments(text)
    targets = language_of(function.source.path).targets(text)
    extents = {target: _with_comments_above(target, text, comments) for target in targets}
    for mark in (comment for comment in comments if _MARK.search(comment.of(text))):
        holders = [target for target in targets if extents[target].holds(mark.start)]
        if holders and max(holders, key=lambda t: t.signature.start).key == function.target.key:
            return True
    return False


def _with_comments_above(target: Target, text: str, comments: list[Span]) -> Span:
    start = line_start(text, target.span.start)
    for comment in sorted(comments, reverse=True):
        begin = line_start(text, comment.start)
        is_alone = not text[begin : comment.start].strip()
        if is_alone and comment.end < start and text[comment.end : start].strip(" \t") == "\n":
            start = begin
    return Span(start, line_end(text, target.span.end))
