"""Start the guest: in the user's interpreter, or as WebAssembly."""

import json
from collections.abc import Sequence
from pathlib import Path

from candor.core.progress import ProgressMonitor
from candor.languages.elsewhere import surroundings
from candor.languages.python.runtime.interpreter import Interpreter
from candor.languages.python.runtime.proofs import lent_paths
from candor.sandbox.confinement import Confinement
from candor.sandbox.deno import start_deno
from candor.sandbox.process import ConfinedProcess
from candor.sandbox.pyodide import pyodide_folder

_GUEST = Path(__file__).with_name("guest")
_ZONE_RULES = {"Pacific/Marquesas": "<-0930>9:30", "Pacific/Chatham": "<+1245>-12:45"}
# The guest loads under a name of its own, so that no module of the user's can clash with it.
_BOOTSTRAP = """
import sys
if sys.version_info < (3, 9):
    sys.exit("Candor needs Python 3.9 or later, and this is %d.%d" % sys.version_info[:2])
sys.modules["_candor_guest"] = guest = type(sys)("_candor_guest")
guest.__path__ = [sys.argv.pop()]
__import__("_candor_guest." + sys.argv.pop(), fromlist="main").main()
"""


def start_native(
    entry: str,
    confinement: Confinement,
    interpreter: Interpreter,
    monitor: ProgressMonitor,
    again: bool = False,
    lent: Sequence[Path] = (),
) -> ConfinedProcess:
    assert confinement != "none"
    threads = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
    variables = surroundings(again) | dict.fromkeys(threads, "1") | interpreter.environment
    if again:
        # The system may have neither the zone's file nor the locale.
        variables |= {"TZ": _ZONE_RULES[variables["TZ"]], "PYTHONUTF8": "1"}
    return ConfinedProcess(
        confinement,
        [str(interpreter.executable), "-B", "-c", _BOOTSTRAP, entry, str(_GUEST)],
        [*interpreter.readable, _GUEST, *lent_paths(), *lent],
        variables | {"PYTHONHASHSEED": str(int(again))},
        monitor,
    )


def start_portable(monitor: ProgressMonitor, again: bool) -> ConfinedProcess:
    runtime = pyodide_folder(monitor)
    arguments = [str(runtime), runtime.as_uri(), str(int(again))]
    script = _GUEST / "portable.mjs"
    process = start_deno("none", script, arguments, monitor, runtime, surroundings(again))
    process.send(json.dumps({p.name: p.read_text("utf-8") for p in _GUEST.glob("*.py")}).encode())
    return process
