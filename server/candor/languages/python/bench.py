"""A runner that also knows how to build the function's inputs."""

import re
from collections.abc import Sequence

from candor.core.target import Example, Probe
from candor.core.watch import Watch
from candor.languages.python.inputs import Callee, generate_inputs
from candor.languages.python.interpreter import Interpreter
from candor.languages.python.program import Program
from candor.languages.python.runner import PythonRunner


class PythonBench(PythonRunner):
    def __init__(
        self, program: Program, interpreter: Interpreter, watch: Watch, intent: str
    ) -> None:
        super().__init__(program, interpreter, watch)
        self._intent = intent
        own, *around = program.headers
        outer_code = program.outer.target.body.of(program.source.text)
        is_returned = re.search(rf"\breturn {re.escape(own.name)}[ \t]*(?:#|$)", outer_code, re.M)
        self._callees = [Callee(own), *(Callee(h, own if is_returned else None) for h in around)]

    def inputs(self, known: Sequence[Example], seed: int) -> list[Probe]:
        return generate_inputs(self._callees, self.shapes(), known, self._intent, seed)
