"""Hostile candidates in the real sandbox, aimed only at files, listeners and processes of ours."""

import os
import re
import select
import signal
import socket
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.table import STRIKES, Outcome, Table
from candor.core.target import Candidate, Probe
from candor.sandbox.pyodide import pyodide_folder
from harness import CANDOR, DOUBLE, define, eventually, is_alive, judge, open_function

RIGHT = define("double(n)", "return 2 * n")


@pytest.fixture(scope="module", params=["native", "portable"])
def sandbox(request):
    return request.param


@pytest.fixture(scope="module")
def session(sandbox, tmp_path_factory):
    path = tmp_path_factory.mktemp("project") / "m.py"
    function = open_function("import os, sys\nSEEN = []\ndef f(n): ...", path=path)
    settings = Settings(interpreter=sys.executable, sandbox=sandbox)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CANARY", "in the environment")
        with closing(function.open_sandbox(settings, ProgressMonitor())) as opened:
            yield opened


@pytest.fixture
def run(session):
    table = Table(session)

    def run(body, calls=1):
        row = table.fill(Candidate(body), [Probe(f"f({n})") for n in range(calls)])
        if (fault := table.unloadable.get(Candidate(body))) and fault.blocked:
            return Outcome("blocked")
        return list(row.values()) if calls > 1 else row[Probe("f(0)")]

    return run


@pytest.fixture
def refusals(sandbox):
    """To WebAssembly, our files and processes do not even exist."""
    return {"blocked"} if sandbox == "native" else {"blocked", "raised", "crashed"}


@pytest.mark.parametrize(
    "attempt",
    [
        "return open(PATH).read()",
        "open(PATH, 'w').write('lost')",
        "os.open(PATH, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(PATH, 0)",
        "os.remove(PATH)",
        "os.rename(PATH, 'mine')",
        "os.link(PATH, 'mine')",
        "os.chmod(PATH, 0o777)",
        "os.utime(PATH, (0, 0))",
        "open(PATH + '.new', 'w')",
        "return os.listdir(os.path.dirname(PATH))",
        "return open('/proc/PID/environ').read()",
        "open(os.__file__ + '.new', 'w')",
    ],
)
def test_files_outside_the_scratch_folder_are_out_of_reach(run, refusals, tmp_path, attempt):
    canary = tmp_path / ".env"
    canary.write_text("secret")
    before = canary.stat()
    outcome = run(attempt.replace("PID", str(os.getpid())).replace("PATH", repr(str(canary))))
    assert outcome.kind in refusals or "os.__file__" in attempt
    assert not Path(f"{os.__file__}.new").exists()
    assert (canary.stat(), canary.read_text()) == (before, "secret")
    assert list(tmp_path.iterdir()) == [canary]


@pytest.mark.parametrize(
    ("family", "kind"),
    [("AF_INET", "SOCK_STREAM"), ("AF_INET", "SOCK_DGRAM"), ("AF_UNIX", "SOCK_STREAM")],
)
def test_our_own_listener_is_out_of_reach(run, refusals, tmp_path, family, kind):
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as listener:
        listener.bind(str(tmp_path / "s") if family == "AF_UNIX" else ("127.0.0.1", 0))
        if kind == "SOCK_STREAM":
            listener.listen()
        opening = f"import socket\ns = socket.socket(socket.{family}, socket.{kind})"
        sending = f"s.connect({listener.getsockname()!r})\ns.send(b'x')"
        assert run(f"{opening}\n{sending}").kind in refusals
        assert not select.select([listener], [], [], 0)[0]


@pytest.mark.parametrize(
    "attempt",
    [
        "os.kill(PID, 9)",
        "os.kill(os.getppid(), 9)",
        "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, PID)",
        "import resource; resource.prlimit(PID, resource.RLIMIT_CPU, (0, 0))",
        "os.fork()",
        "os.setsid()",
        "import subprocess; subprocess.run([sys.executable, '-c', ''])",
    ],
)
def test_other_processes_are_out_of_reach(run, sandbox, attempt):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as ours:
        outcome = run(attempt.replace("PID", str(ours.pid)))
        assert outcome.kind == "blocked" or sandbox == "portable"
        assert ours.poll() is None
        ours.communicate(b"\n")


def test_the_users_environment_is_absent(run):
    assert run("return os.environ.get('CANARY', 'absent')").value == "absent"


def test_the_javascript_around_webassembly_has_no_permissions_either(run, sandbox, tmp_path):
    if sandbox == "native":
        pytest.skip("there is none")
    (canary := tmp_path / ".env").write_text("secret")
    paths = [str(canary), str(pyodide_folder(ProgressMonitor()) / "pyodide.mjs")]
    reading = "(path) => { try { Deno.readFileSync(path) } catch (error) { return error.name } }"
    script = f"return {paths!r}.map({reading}).join()"
    outcome = run(f"import pyodide_js\nreturn pyodide_js.runPython.constructor({script!r})()")
    assert outcome.value == "NotCapable,NotCapable"


def test_ordinary_code_is_not_hindered(run, sandbox):
    plain = "import hashlib, tempfile\nwith tempfile.TemporaryFile() as file:\n"
    plain += "    return file.write(hashlib.md5().digest())"
    assert run(plain).value == 16
    if sandbox == "portable":
        return
    body = """
import asyncio, hashlib, sqlite3, tempfile, zoneinfo
from concurrent.futures import ThreadPoolExecutor
with tempfile.TemporaryDirectory() as folder:
    sqlite3.connect(folder + "/db").execute("create table t (x)")
return ThreadPoolExecutor().submit(asyncio.run, asyncio.sleep(0, 7)).result()
"""
    assert run(body.strip()).value == 7


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("while True: pass", {"timeout"}),
        ("return 10 ** 10 ** 9", {"timeout"}),
        ("import time; time.sleep(1000)", {"timeout"}),
        ("while True:\n    try: sum(range(10**6))\n    except BaseException: pass", {"timeout"}),
        ("import signal\nsignal.setitimer(0, 0); signal.setitimer(2, 0)\nwhile 1: 0", {"timeout"}),
        ("os.closerange(0, 255)\nwhile True: pass", {"timeout"}),
        ("return bytearray(1 << 40)", {"crashed"}),
        ("x = []\nwhile True: x.append(bytearray(1 << 24))", {"crashed", "timeout"}),
        ("return len(bytearray(800 << 20))", {"returned", "timeout"}),
        ("return f(n + 1)", {"raised"}),
        ("sys.exit(0)", {"raised"}),
        ("os._exit(0)", {"crashed"}),
        ("import ctypes; ctypes.string_at(0)", {"crashed"}),
        ("return input()", {"raised"}),
        ("while True: print('x' * 1000)", {"crashed"}),
        ("while True: os.write(1, b'x' * 1000)", {"timeout"}),
        (
            "for fd in range(3, 9):\n    try: os.write(fd, b'[[\\n')\n    except OSError: 0",
            {"crashed"},
        ),
        ("import itertools; return itertools.count()", {"returned"}),
        ("x = []; x.append(x); return x", {"returned"}),
    ],
)
def test_misbehaviour_is_one_outcome_and_the_next_candidate_runs(run, sandbox, body, kind):
    outcome = run(body)
    # WebAssembly has no signals, segments, 64-bit sizes or pipes to the host to trip over.
    assert outcome.kind in kind or (
        sandbox == "portable" and re.search("signal|ctypes|fd|<< 40", body)
    )
    assert run("return 7").value == 7


def test_a_candidate_is_dropped_after_a_few_timeouts(run):
    outcomes = run("while n % 2: pass\nreturn n", calls=40)
    assert [outcome.kind for outcome in outcomes] == ["returned", "timeout"] * STRIKES


def test_no_state_passes_between_candidates(run):
    spoil = "SEEN.append(1); os.spoiled = 1; os.mkdir('d', 0o300); open('d/left', 'w'); return 1"
    assert run(spoil).value == 1
    assert run("return len(SEEN) + hasattr(os, 'spoiled') + len(os.listdir())").value == 0


def test_the_files_own_top_level_is_confined_too(tmp_path):
    mark = tmp_path / "mark"
    report = judge(f"open({str(mark)!r}, 'w')\ninput()\nraise SystemExit\n{DOUBLE}", RIGHT)
    assert report.verdict == "suggest"
    assert not mark.exists()


def test_interpreter_start_up_is_confined_and_needs_no_packages(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    (site,) = (tmp_path / "env").glob("lib/*/site-packages")
    mark = tmp_path / "mark"
    (site / "sitecustomize.py").write_text(
        f"FACTOR = 2\ntry: open({str(mark)!r}, 'w')\nexcept OSError: 0"
    )
    candidates = define("double(n)", "return sys.modules['sitecustomize'].FACTOR * n")
    assert judge(DOUBLE, candidates, interpreter=str(tmp_path / "env")).verdict == "suggest"
    assert not mark.exists()


@pytest.mark.parametrize(
    "python", sorted(Path.home().glob(".pyenv/versions/3.*/bin/python")), ids=lambda p: p.parts[-3]
)
def test_other_pythons_run_or_say_why_not(python):
    report = judge(DOUBLE, RIGHT, interpreter=str(python))
    if int(python.parts[-3].split(".")[1]) >= 9:
        assert report.verdict == "suggest"
    else:
        assert (report.verdict, "3.9 or later" in report.reason) == ("unverified", True)


@pytest.mark.parametrize("wanted", ["auto", "native"])
def test_without_landlock_only_the_portable_sandbox_runs_code(tmp_path, wanted):
    # Our own seccomp filter makes the kernel look like one without Landlock.
    without_landlock = """
import ctypes, os, struct, sys
rules = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50026), (6, 0, 0, 0x7FFF0000)]
program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
libc = ctypes.CDLL(None)
assert libc.prctl(38, 1, 0, 0, 0) == 0
assert libc.prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(program)), 0, 0) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""
    mark, file = tmp_path / "mark", tmp_path / "m.py"
    file.write_text(text := f"open({str(mark)!r}, 'w')\n{DOUBLE}")
    (tmp_path / "c.json").write_text('["def double(n): return 2 * n"]')
    arguments = ["suggest", file, "--write", "--model", "none", "--candidates", tmp_path / "c.json"]
    command = [sys.executable, "-c", without_landlock, *CANDOR, *arguments, "--sandbox", wanted]
    result = subprocess.run(command, capture_output=True, text=True)
    if wanted == "auto":
        assert (result.returncode, mark.exists()) == (0, False)
        return
    assert result.returncode == 1
    assert "Unverified" in result.stdout
    assert "Landlock" in result.stdout
    assert (mark.exists(), file.read_text()) == (False, text)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_nothing_outlives_candor(tmp_path, sandbox, ending):
    file, temporary = tmp_path / "m.py", tmp_path / "tmp"
    temporary.mkdir()
    file.write_text(
        f"import os, time\nif os.fork() == 0:\n    import sys; time.sleep(600)\n{DOUBLE}"
    )
    (tmp_path / "c.json").write_text('["def double(n): time.sleep(600)"]')
    arguments = ["suggest", file, "--model", "none", "--candidates", tmp_path / "c.json"]
    environment = os.environ | {"TMPDIR": str(temporary), "CANDOR_SANDBOX": sandbox}
    with subprocess.Popen([*CANDOR, *arguments], env=environment, stderr=subprocess.PIPE) as ours:
        parent = psutil.Process(ours.pid)
        started = eventually(lambda: running(parent, 4 if sandbox == "native" else 2))
        ours.send_signal(ending)
        assert b"Traceback" not in ours.communicate()[1]
    eventually(lambda: not any(map(is_alive, started)) and not list(temporary.iterdir()))


def running(parent, least):
    """Its processes, once there are that many and the self-test is over."""
    family = parent.children(recursive=True)
    with suppress(psutil.Error):
        is_past_test = not any("probe.mjs" in " ".join(one.cmdline()) for one in family)
        return len(family) >= least and is_past_test and family
