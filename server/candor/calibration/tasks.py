"""Read tasks with hidden tests, in HumanEval's format or one of EvalPlus's."""

import ast
import gzip
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from candor.calibration.grading import Grader, hidden_test
from candor.core.errors import InputError
from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Candidate, Source
from candor.core.text import apply_edits, with_lf, words_in
from candor.languages.base import Function
from candor.languages.python.language import Python
from candor.languages.python.syntax.snippets import FUNCTIONS, try_parse

_FORMATS = "Each line should be a task as HumanEval or EvalPlus writes it."
# EvalPlus's raw files have inputs and a reference in place of a test.
_AGAINST_REFERENCE = """
import copy, json, math
def _close(a, b):
    if isinstance(a, float) and isinstance(b, (int, float)):
        return a == b or math.isclose(a, b, rel_tol=1e-6, abs_tol={tolerance!r})
    if isinstance(a, (list, tuple)) and type(a) is type(b):
        return len(a) == len(b) and all(map(_close, a, b))
    return a == b
exec({reference!r}, _reference := {{}})
for _arguments in json.loads({inputs!r}):
    try:
        _wanted = _reference[{name!r}](*copy.deepcopy(_arguments))
    except Exception:
        continue
    assert _close(_wanted, {name}(*_arguments))
    _compared = True
assert _compared
"""


class _Texts(BaseModel):
    """The fields of a line that must be text, where it has them."""

    prompt: str = ""
    entry_point: str = ""
    canonical_solution: str | None = None
    code: str = ""
    test: str | None = None
    test_list: list[str] = []
    test_imports: list[str] = []
    assertion: str = ""


@dataclass(frozen=True)
class Task:
    id: str
    # A module that ends in the stub.
    stub: str
    entry_point: str
    # Run after the module. It raises if the function is wrong.
    test: str
    # A right module, or empty if there is none.
    reference: str

    def open(self, text: str = "") -> Function:
        language, text = Python(), text or self.stub
        named = [target for target in language.targets(text) if target.name == self.entry_point]
        if not named:
            raise ValueError(f"its code is not Python that defines {self.entry_point}")
        return language.open(Source(text), named[-1])

    @property
    def identity(self) -> object:
        return self

    @contextmanager
    def grading(self, settings: Settings, monitor: ProgressMonitor) -> Iterator[Grader | None]:
        function = self.open()
        with hidden_test(self.test, self.reference, settings, monitor) as passes:

            def is_right(candidate: Candidate) -> bool:
                """Bodies that differ only in comments and layout are run once."""
                tree = try_parse(apply_edits(self.stub, function.bodies.edits(candidate)))
                return bool(passes and tree and passes(ast.unparse(tree)))

            yield is_right if passes else None


def read_tasks(path: Path) -> list[Task]:
    tasks, number = [], 0
    try:
        with (gzip.open if path.suffix == ".gz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            for number, line in enumerate(file, 1):  # noqa: B007
                if line.strip():
                    tasks.append(task := _task(json.loads(line)))
                    task.open()
    except (OSError, EOFError, UnicodeError) as error:
        raise InputError(f"Cannot read {path}: {error}. Give a whole UTF-8 .jsonl file.") from error
    except KeyError as error:
        raise InputError(f"Line {number} of {path} has no field {error}. {_FORMATS}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{fault['loc'][0]}: {fault['msg']}" if fault["loc"] else "it is not an object"
        raise InputError(f"Line {number} of {path} is damaged ({cause}). {_FORMATS}") from error
    except (ValueError, TypeError, SyntaxError) as error:
        raise InputError(f"Line {number} of {path} is damaged ({error}). {_FORMATS}") from error
    return list({task.stub: task for task in tasks}.values())


def _task(row: dict[str, Any]) -> Task:
    _Texts.model_validate(row)
    identity, prompt = str(row["task_id"]), with_lf(row["prompt"])
    if "test_list" in row:
        example, reference = "".join(row["test_list"][:1]), row["code"]
        called = [f.name for f in _functions(reference) if f.name in words_in(example)]
        if not called:
            raise ValueError("its first test calls no function of its code")
        stub = _stub(reference, called[-1], f"{prompt}\n{example}")
        test = "\n".join([*row.get("test_imports", ()), row.get("test") or "", *row["test_list"]])
        return Task(identity, stub, called[-1], test, reference)
    name, stub = row["entry_point"], prompt
    if re.search(rf"\bdef {re.escape(name)}\b", prompt):
        reference = prompt + body if (body := row.get("canonical_solution")) else ""
    else:
        reference = row.get("canonical_solution") or ""
        if f"def {name}" not in reference or name not in (f.name for f in _functions(reference)):
            raise ValueError(f"neither its prompt nor its solution defines {name}")
        stub = _stub(reference, name, prompt.strip().strip('"'))
    if row.get("test"):
        return Task(identity, stub, name, f"{row['test']}\ncheck({name})\n", reference)
    test = _AGAINST_REFERENCE.format(
        tolerance=float(row.get("atol") or 1e-6),
        reference=reference,
        inputs=json.dumps([*row["base_input"], *row.get("plus_input", ())]),
        name=name,
    )
    return Task(identity, stub, name, test + row.get("assertion", ""), reference)


def _functions(module: str) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    return [node for node in ast.parse(module).body if isinstance(node, FUNCTIONS)]


def _stub(reference: str, name: str, description: str) -> str:
    """MBPP describes a function in prose; only its signature is taken from the reference."""
    function = [node for node in _functions(reference) if node.name == name][-1]
    escaped = description.strip().replace("\\", "\\\\").replace('"""', r"\"\"\"")
    docstring = "\n    ".join(escaped.split("\n"))
    return f'def {name}({ast.unparse(function.args)}):\n    """{docstring}\n    """\n'
