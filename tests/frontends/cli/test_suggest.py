import json
import os
import sys

import pytest

from harness import DOUBLE, MEAN_MEDIAN, MEDIAN, UPPER_MEDIAN, candor, define, suggest_file
from mock_endpoint import MockEndpoint, error

RIGHT = define("double(n)", "return math.floor(2 * n)")
WRITTEN = "import math\n\n\n" + DOUBLE + "    return math.floor(2 * n)\n"


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "a b.py"
    path.write_text(DOUBLE)
    return path


def test_json_has_the_documented_shape_and_the_file_is_left_alone(file):
    file.write_text(MEDIAN)
    result = suggest_file(file, [UPPER_MEDIAN, MEAN_MEDIAN], "--json", "--write")
    report = json.loads(result.stdout)
    assert (result.returncode, result.stderr, file.read_text()) == (1, "", MEDIAN)
    assert report["function"] == "median"
    assert (report["verdict"], report["guarantee"]) == ("ask", "estimated")
    assert 0 < report["p_correct"] < 1
    assert set(report["uncertainty"]) == {"lexical", "algorithmic", "functional"}
    assert report["question"]["call"].startswith("median([")
    assert len(report["question"]["options"]) == 2
    assert "def median(xs: list[int]) -> float:" in report["code"]


def test_the_report_is_readable_and_writes_nothing_unless_asked(file):
    result = suggest_file(file, RIGHT * 2)
    assert (result.returncode, file.read_text()) == (0, DOUBLE)
    for words in ("Suggested", "return math.floor(2 * n)", "lexical", "not measured"):
        assert words in result.stdout


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("    ", "\t").encode(),
        lambda text: f"# coding: cp1251\n{text}# конец\n".encode("cp1251"),
        lambda text: f"{text}\x0c\ns = '\u2028😀'\r\n".encode(),
    ],
)
def test_write_keeps_every_other_byte(file, saved):
    file.write_bytes(saved(DOUBLE))
    file.chmod(0o750)
    link = file.with_name("link.py")
    link.symlink_to(file)
    assert suggest_file(link, RIGHT, "--write").returncode == 0
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (saved(WRITTEN), 0o750)
    assert sorted(os.listdir(file.parent)) == ["a b.py", "candidates.json", "link.py"]


def test_every_stub_is_written_and_may_call_the_others(file):
    file.write_text('def quad(n):\n    "Uses double. quad(1) -> 4"\n\n\n' + DOUBLE)
    candidates = RIGHT + define("quad(n)", "return math.floor(double(double(n)))")
    result = suggest_file(file, candidates, "--write", "--json")
    assert [json.loads(line)["verdict"] for line in result.stdout.splitlines()] == ["suggest"] * 2
    names = {}
    exec(file.read_text(), names)
    assert (names["quad"](3), file.read_text().count("import math")) == (12, 1)


def test_a_file_that_changed_meanwhile_is_not_overwritten(file):
    def reply(_):
        file.write_text("# the user's newer text\n")
        return RIGHT[0]

    with MockEndpoint(reply) as server:
        result = candor("suggest", file, "--write", "--endpoint", server.url)
    assert (result.returncode, file.read_text()) == (2, "# the user's newer text\n")
    assert "changed meanwhile" in result.stderr


@pytest.mark.parametrize(
    ("content", "arguments", "words"),
    [
        (None, [], "No such file"),
        (b"\x7fELF\0\0", [], "binary"),
        (DOUBLE.encode("utf-16"), [], "UTF-8"),
        (b"x = 1\n\n# caf\xe9\n" + DOUBLE.encode(), [], "coding line"),
        (b"", [], "no stub"),
        (b"def double(n)\n", ["--function", "double"], "line 1 has a syntax error"),
        (DOUBLE.encode(), ["--function", "duble"], "Did you mean double?"),
        (WRITTEN.encode(), ["--function", "double"], "--force"),
        (DOUBLE.encode(), ["--risk", "2"], "risk"),
        (DOUBLE.encode(), ["--samples", "many"], "samples"),
        (DOUBLE.encode(), ["--endpoint", "localhost:80"], "endpoint"),
        (DOUBLE.encode(), ["--interpreter", "/no/python"], "interpreter"),
        (b"x = 1\n" * 10**6, [], "5,000,000"),
        (b"".join(b" " * n + b"if x:\n" for n in range(200)) + b" " * 200 + b"x", [], "deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_message_and_status_2(tmp_path, content, arguments, words):
    file = tmp_path / "m.py"
    if content is not None:
        file.write_bytes(content)
    result = suggest_file(file, RIGHT, "--write", "--json", *arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert words in result.stderr
    assert content is None or file.read_bytes() == content


@pytest.mark.parametrize("candidates", [[], {"a": 1}, [1], "def f(): pass"])
def test_bad_candidates_get_status_2(file, candidates):
    result = suggest_file(file, candidates)
    assert (result.returncode, "JSON list" in result.stderr) == (2, True)


def test_a_failing_model_gets_status_3(file):
    with MockEndpoint(respond=lambda _: error(401, "no")) as server:
        result = candor("suggest", file, "--write", "--json", "--endpoint", server.url)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (3, "", 1)
    assert file.read_text() == DOUBLE


def test_a_project_sets_what_is_safe_and_no_more(file):
    with MockEndpoint(lambda _: RIGHT[0]) as ours, MockEndpoint() as theirs:
        table = f'[tool.candor]\nsamples = 3\nendpoint = "{theirs.url}"\ninterpreter = "/no"\n'
        file.with_name("pyproject.toml").write_text(table)
        environment = os.environ | {"CANDOR_ENDPOINT": ours.url}
        result = candor("suggest", file, "--json", env=environment)
    assert json.loads(result.stdout)["checks"]["candidates"] == 3
    assert (theirs.requests, theirs.listings) == ([], [])
    assert "Ignoring endpoint, interpreter" in result.stderr


def test_secrets_and_ignored_files_reach_no_prompt(tmp_path):
    (tmp_path / ".gitignore").write_text("private.py\n")
    (tmp_path / ".env").write_text("A=canary-0")
    (tmp_path / "private.py").write_text("HIDDEN = 'canary-1'")
    (tmp_path / "public.py").write_text("SHOWN = 'visible'\nDB_PASSWORD = 'canary-2'")
    top = """
from private import HIDDEN
from public import DB_PASSWORD, SHOWN
API_KEY: str = "canary-3"
URL = "postgres://me:canary-4@db/x"
OPTIONS = {"token": os.environ.get("TOKEN", "canary-5")}
X = "ghp_canary6aaaaaaaaaaaaaaaaaaaa"
"""
    docstring = "Twice n. HIDDEN DB_PASSWORD SHOWN API_KEY URL OPTIONS X secret='canary-7'"
    file = tmp_path / "m.py"
    file.write_text(top + DOUBLE.replace("Twice n.", docstring))
    with MockEndpoint(lambda _: RIGHT[0]) as server:
        assert candor("suggest", file, "--endpoint", server.url).returncode == 0
    prompts = "".join(server.messages)
    assert ("visible" in prompts, "API_KEY: str" in prompts) == (True, True)
    assert "canary" not in prompts


def test_a_models_text_cannot_steer_the_terminal(file):
    body = "return 2 * n  # \x1b[2J [red]x[/red]"
    result = suggest_file(file, define("double(n)", body))
    assert ("\x1b" in result.stdout, "[red]x[/red]" in result.stdout) == (False, True)


def test_doctor_says_what_works_and_the_remedy_for_what_does_not():
    healthy = candor("doctor", "--model", "none", "--interpreter", sys.executable)
    assert (healthy.returncode, healthy.stdout.count("ok ")) == (0, 4)
    broken = candor("doctor", "--model", "none", "--interpreter", "/bin/true")
    assert (broken.returncode, "3.9" in broken.stdout) == (3, True)


def test_a_real_small_model_is_measured_on_every_axis_and_repeats_itself(file):
    # A busy machine would take a thread away, which changes the rounding.
    model = ["--model", "HuggingFaceTB/SmolLM2-135M-Instruct", "--seed", "1", "--threads", "1"]
    first, second = (json.loads(candor("suggest", file, "--json", *model).stdout) for _ in range(2))
    assert all(0 <= value <= 1 for value in first["uncertainty"].values())
    assert first["verdict"] == "suggest"
    names = {}
    exec(first["code"], names)
    assert [names["double"](n) for n in (0, 3, 10)] == [0, 6, 20]
    assert first | {"seconds": 0} == second | {"seconds": 0}
