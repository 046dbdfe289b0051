"""Check the everyday tasks, and list the mutants of each reference that pass its hidden calls.

The exit status is 1 if a task has a fault. A survivor is none, since it may equal the reference.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

from tree_sitter import Node

from candor.calibration.everyday import EverydayTask, everyday_tasks
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import Runner, Table
from candor.experiment.guards import Guards
from candor.languages.javascript.syntax.parsing import Tree
from candor.languages.python.syntax.parsing import parse

_PAIRS = "< <=, > >=, == !=, === !==, + -, += -=, and or, && ||, min max, any all, some every"
_PAIRS += ", True False, true false, break continue"
SWAPS = {
    old: new for pair in map(str.split, _PAIRS.split(",")) for old, new in (pair, pair[::-1])
} | {"*": "+", "/": "*", "//": "*", "%": "*", "not": "", "!": ""}
# Dropping another kind of statement mostly leaves a name undefined, which any call shows.
DROPPED = {"if_statement", "expression_statement", "assignment", "augmented_assignment", "call"}


def changes(node: Node, text: str, nothing: str) -> Iterator[tuple[Node, str]]:
    own = text[node.start_byte : node.end_byte]
    if node.type in DROPPED and node.parent.type in (
        "module",
        "program",
        "block",
        "statement_block",
    ):
        yield node, nothing
    if node.type in ("integer", "number") and own.replace("_", "").isdigit():
        yield from ((node, str(int(own) + step)) for step in (1, -1))
    elif own in SWAPS and not node.children and not node.type.startswith(("string", "regex")):
        yield node, SWAPS[own]
    for child in node.children:
        yield from changes(child, text, nothing)


def mutants(body: str, language: str) -> Iterator[tuple[str, str]]:
    """Each with a description. Those that do not parse are left out."""
    is_python = language == "python"

    def root_of(text: str) -> Node:
        return (parse(text) if is_python else Tree(text)).root

    for node, new in changes(root_of(body), body, "pass" if is_python else ";"):
        before, old = body[: node.start_byte], body[node.start_byte : node.end_byte]
        mutant = before + new + body[node.end_byte :]
        if not (parse(mutant).broken if is_python else Tree(mutant).root.has_error):
            line = mutant.split("\n")[before.count("\n")].strip()
            yield mutant, f"{old.partition('\n')[0]!r} changed, giving: {line}"


def faults(task: EverydayTask, sandbox: Runner) -> Iterator[str]:
    function, body, table = task.open(), task.reference_body(), Table(sandbox)
    if function.target.state != "stub":
        yield "its function is not a stub"
    examples = function.spec.examples
    table.fill(body, [example.probe for example in examples])
    guards = Guards(function, table, [body])
    if fault := guards.fault_of(body):
        yield f"the reference fails. {fault}"
        return
    yield from (f"{e.text} is unusable: {why}" for e, why in guards.results[body].unusable)
    for call, is_valid in zip(task.calls, task.are_valid(sandbox, task.calls), strict=True):
        if not is_valid:
            yield f"{call.source} is not valid"
    if task.open_choice:
        if not any(task.are_open(sandbox, task.calls)):
            yield "no hidden call meets the open choice"
        if any(task.are_open(sandbox, [example.probe for example in examples])):
            yield "an example settles the open choice"
    for call, outcome in table.fill(body, task.calls).items():
        if call in task.calls and not (outcome.result or outcome.deliberate):
            yield f"the reference fails on {call.source}: {outcome.message or outcome.kind}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="themes or tasks, such as text or dates/7")
    only = set(parser.parse_args().only)
    tasks = [t for t in everyday_tasks() if not only or only & {t.id, t.id.partition("/")[0]}]
    if not tasks:
        parser.error("there is no such theme or task")
    faulty = tried = survived = 0
    for task in tasks:
        with closing(task.open().open_sandbox(Settings(), ProgressMonitor())) as sandbox:
            found = list(faults(task, sandbox))
            faulty += bool(found)
            for fault in found:
                print(f"{task.id}: FAULT: {fault}", flush=True)
            is_right, body = task.grader(sandbox), task.reference_body()
            for mutant, change in mutants(body.body, task.language) if is_right else ():
                tried += 1
                if is_right(replace(body, body=mutant)):
                    survived += 1
                    print(f"{task.id}: survivor: {change}", flush=True)
    print(f"{faulty} of {len(tasks)} tasks have faults; {survived} of {tried} mutants survive")
    return int(faulty > 0)


if __name__ == "__main__":
    sys.exit(main())
