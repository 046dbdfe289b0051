"""Read `>>>` examples with the standard library's parser."""

import doctest
import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from candor.core.target import Doctest, Example, Probe
from candor.languages.python.spec.examples import (
    NumberedLines,
    is_direct_call,
    prompt_blocks,
    stated_at_prompt,
)
from candor.languages.python.syntax.header import Header
from candor.languages.python.syntax.snippets import parse_expression, try_parse
from candor.project.pytest_settings import PytestSettings

for _name in ("ALLOW_BYTES", "ALLOW_UNICODE", "NUMBER"):
    doctest.register_optionflag(_name)  # pytest's own

_PARSER = doctest.DocTestParser()


def read_doctests(lines: NumberedLines, header: Header, settings: PytestSettings) -> list[Example]:
    """A skipped one is left out."""
    found = list(_examples(lines, header, settings.doctest_flags))
    has_values = any(example.form == "doctest" for example in found)
    # Libraries often show only how to call a function, and never give that to doctest.
    is_checked = settings.runs_doctests or any(e.form in ("doctest", "raises") for e in found)
    if not is_checked and (header.promises_value or header.owner):
        return [replace(e, probe=Probe(e.probe.source)) if e.form == "runs" else e for e in found]

    def states_none(example: Example) -> bool:
        is_call = is_direct_call(parse_expression(example.probe.source), header.name)
        return example.form == "runs" and is_call and has_values and not header.promises_value

    return [replace(e, form="doctest") if states_none(e) else e for e in found]


def read_doctests_by_value(lines: NumberedLines, header: Header) -> Iterator[Example]:
    """For a model's tests, whose spelling says nothing."""
    for example in _examples(lines, header, ()):
        if example.form == "assertion" and not example.probe.expected:
            stated = stated_at_prompt(example.text, header)
            yield replace(stated or example, line=example.line)
        elif example.probe.expected:
            yield replace(example, probe=example.probe._replace(doctest=None), form="assertion")


def _examples(lines: NumberedLines, header: Header, flags: Collection[str]) -> Iterator[Example]:
    """Each step is parsed alone, so that one that `doctest` cannot read costs only itself."""
    for block in prompt_blocks(lines):
        text = "\n".join(line for _, line in lines[block.start : block.stop])
        try:
            steps = _PARSER.get_examples(text)
        except ValueError as error:
            source = text.strip().partition("\n")[0].removeprefix(">>>").strip()
            cause = re.sub(r"^line \d+ of the \w+ for <string> |: ['\"].*", "", str(error))
            why = f"doctest cannot read it: it {cause}"
            read = [] if "+SKIP" in text else [Example(Probe(source), source, "broken", why)]
        else:
            read = [_example(step, header, flags) for step in steps if not _is_skipped(step)]
        yield from (replace(example, line=lines[block.start][0]) for example in read)


def _is_skipped(step: doctest.Example) -> bool:
    return step.options.get(doctest.SKIP, False)


def _example(step: doctest.Example, header: Header, usual_flags: Collection[str]) -> Example:
    source, want = step.source.rstrip(), step.want.strip()
    is_code = try_parse(source) is not None
    is_assertion = is_code and not want and re.match(r"assert\b", source)
    # For `__lt__` and its like, a comparison is the call.
    is_stated = not (is_code and (want or header.name.endswith("__"))) and not is_assertion
    if is_stated and (stated := stated_at_prompt(source, header)):
        return stated
    if not is_code:
        return Example(Probe(source), source, "broken")
    names = {flag: name for name, flag in doctest.OPTIONFLAGS_BY_NAME.items()}
    flags = dict.fromkeys(usual_flags, True) | {names[f]: on for f, on in step.options.items()}
    held = Doctest(step.want, step.exc_msg, tuple(sorted(name for name in flags if flags[name])))
    if step.exc_msg is not None:
        kind = re.split(r"[:\s]", step.exc_msg)[0]
        return Example(Probe(source, doctest=held), source, "raises", kind)
    if not want:
        return Example(Probe(source, doctest=held), source, "assertion" if is_assertion else "runs")
    return Example(Probe(source, _value_in(want), doctest=held), source, "doctest", want)


def _value_in(want: str) -> str | None:
    """Prose may follow the result without a blank line between them."""
    first, *others = want.split("\n")
    spellings = [want] if any(map(parse_expression, others)) else [want, first]
    return next((text for text in spellings if parse_expression(text) and "..." not in text), None)
