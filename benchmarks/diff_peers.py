"""The Python pairs of `diff_pairs.py`, through CrossHair and Hypothesis, in the sandbox.

After its imports, each gets as much processor time as Candor took on that pair, and at
least a second. Any difference that it reports counts, whether or not the input is valid.
"""

from candor.calibration.grading import hidden_test
from candor.core.progress import ProgressMonitor
from diff_pairs import SETTINGS, Pair, Results, judged_pairs, parser_for
from figures import share

_START = """
import os, pathlib, signal, sys, time
os.chdir(__import__("tempfile").mkdtemp(dir="."))
sys.path.insert(0, os.getcwd())
pathlib.Path("old.py").write_text({old!r})
pathlib.Path("new.py").write_text({new!r})
name, seconds = {name!r}, {seconds!r}
def begin():
    signal.setitimer(signal.ITIMER_PROF, seconds + 1)
    return time.process_time()
"""
PEERS = {
    "crosshair diffbehavior": """
import crosshair.core_and_libs, crosshair.main
begin()
found = 1 == crosshair.main.unwalled_main([
    "diffbehavior", f"old.{name}", f"new.{name}", "--per_condition_timeout", str(seconds),
    "--max_uninteresting_iterations", "100000",
])
""",
    "ghostwriter.equivalent": """
import hypothesis, old, new
from hypothesis.extra import ghostwriter
hypothesis.settings.register_profile(
    "timed", max_examples=50, deadline=None, database=None, phases=["generate"],
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("timed")
code = ghostwriter.equivalent(getattr(old, name), getattr(new, name), allow_same_errors=True)
pathlib.Path("written.py").write_text(code)
import written
(test,) = (value for key, value in vars(written).items() if key.startswith("test_"))
start, found = begin(), False
while not found and time.process_time() < start + seconds:
    try:
        test()
    except (hypothesis.errors.Unsatisfiable, hypothesis.errors.InvalidArgument):
        break
    except BaseException:
        found = True
""",
}


def finds(peer: str, pair: Pair, seconds: float) -> bool:
    program = _START.format(**pair._asdict(), seconds=seconds) + PEERS[peer]
    with hidden_test("assert found", "", SETTINGS, ProgressMonitor()) as passes:
        return passes(program)


def main() -> None:
    parser = parser_for(__doc__)
    parser.set_defaults(sets=["python", "apart"])
    arguments = parser.parse_args()
    for kind in arguments.sets:
        judged = judged_pairs(arguments, kind)
        results = Results(arguments.results / "peers.jsonl")
        misses = {"candor diff": sum(line["verdict"] != "changed" for _, line in judged)}
        for peer in PEERS:
            misses[peer] = sum(
                not results.get(
                    f"{peer} {kind} {pair.id}",
                    lambda peer=peer, pair=pair, line=line: finds(
                        peer, pair, max(1, line["seconds"])
                    ),
                )
                for pair, line in judged
            )
        for tool, number in misses.items():
            print(f"{kind}: {tool} misses {share(number, len(judged))}")


if __name__ == "__main__":
    main()
