"""How many faults that are seeded in parsers `check` finds from their `format:` alone."""

import argparse
import ast
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Candidate
from candor.features.check.review import review
from candor.features.request import Request
from candor.models.replay import ReplayModel
from figures import share
from format_cases import Case, alike, cases, opened, outcome

SETTINGS = Settings(model="none", interpreter=sys.executable, proof_seconds=0)
KINDS = ("off-by-one", "byte-order", "missing-bound")
_NEIGHBOURS = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
_ORDERS = {">": "<", "<": ">"}
_MUTATIONS = 10_000


def _faults_at(node: ast.AST) -> Iterator[tuple[str, str, object]]:
    """Each with its kind, and the attribute and value that seed it."""
    match node:
        case ast.Constant(int(value)) if not isinstance(value, bool):
            yield from (("off-by-one", "value", value + step) for step in (-1, 1))
        case ast.Compare(_, [operator]) if type(operator) in _NEIGHBOURS:
            yield "off-by-one", "ops", [_NEIGHBOURS[type(operator)]()]
        case ast.Constant("big"):
            yield "byte-order", "value", "little"
        case ast.Constant(str(value)) if value[:1] in _ORDERS:
            yield "byte-order", "value", _ORDERS[value[0]] + value[1:]
        case ast.If(ast.BoolOp(ast.Or(), parts)):
            for part in parts:
                rest = [other for other in parts if other is not part]
                yield "missing-bound", "test", ast.BoolOp(ast.Or(), rest)
        case ast.If():
            yield "missing-bound", "test", ast.Constant(False)


def faults(case: Case) -> Iterator[tuple[str, str]]:
    tree = ast.parse(opened(case.text).bodies.as_written().body)
    for node in list(ast.walk(tree)):
        for kind, attribute, value in _faults_at(node):
            original = getattr(node, attribute)
            setattr(node, attribute, value)
            yield kind, case.saved(Candidate(ast.unparse(tree)))
            setattr(node, attribute, original)


def verdict(text: str) -> str:
    return review(Request(opened(text), SETTINGS), ReplayModel([]), ProgressMonitor()).verdict


def measure(case: Case, each: int) -> dict:
    """A change counts as a fault if random mutations, or `check` itself, show that it is one."""
    right, inputs = case.loaded(case.text), set(case.mutations(_MUTATIONS))
    seeded, rows = list(faults(case)), []
    random.Random(case.name).shuffle(seeded)
    for kind in KINDS:
        for text in [text for own, text in seeded if own == kind][:each]:
            wrong, is_found = case.loaded(text), verdict(text) == "refuted"
            tried = [*case.solved * is_found, *inputs]
            is_real = any(not alike(outcome(right, one), outcome(wrong, one)) for one in tried)
            rows.append({"kind": kind, "found": is_found, "real": is_real, "text": text})
    return {"name": case.name, "unchanged": verdict(case.text), "faults": rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, required=True, help="to add to, and resume from")
    parser.add_argument("--split", choices=["development", "held-out"], default="held-out")
    parser.add_argument("--each", type=int, default=4, help="faults of a kind in a parser")
    arguments = parser.parse_args()
    arguments.results.touch()
    done = {row["name"]: row for row in map(json.loads, arguments.results.open())}
    chosen = [case for case in cases() if case.is_held_out == (arguments.split == "held-out")]
    for case in chosen:
        if case.name not in done:
            done[case.name] = measure(case, arguments.each)
            with arguments.results.open("a") as file:
                print(json.dumps(done[case.name]), file=file)
    results = [done[case.name] for case in chosen]
    rows = [row for result in results for row in result["faults"]]
    for kinds in (*zip(KINDS), KINDS):
        real = [row for row in rows if row["real"] and row["kind"] in kinds]
        print(f"{', '.join(kinds)}: {share(sum(row['found'] for row in real), len(real))}")
    harmless = [row["found"] for row in rows if not row["real"]]
    print(f"alarms on changes that no input shows: {share(sum(harmless), len(harmless))}")
    passed = sum(result["unchanged"] == "consistent" for result in results)
    print(f"right parsers found consistent: {share(passed, len(results))}")


if __name__ == "__main__":
    main()
