"""`suggest` and `check` on a format that the user wrote, and on formats that a model drew."""

import json
import sys
from pathlib import Path

import pytest

from candor.core.sampling import Sample
from candor.core.text import apply_edits
from harness import MEDIAN, candor, define, judge, open_function, passes, review, sample

EXAMPLE = Path(__file__).parents[2] / "examples" / "formats.py"
FORMAT = r'''    format: (?P<host>[a-z]+)(?::(?P<port>\d+))?
        1 <= port <= 65535
    """
'''
WORDS = '''\
def parse_time(text: str) -> tuple[int, int]:
    """Parse a time: two digits, followed by a colon and two digits.

    >>> parse_time("09:30")
    (9, 30)
    """
'''
TIME = r"(?P<h>\d\d):(?P<m>\d\d)" + "\n0 <= h <= 23\n0 <= m <= 59"


def address(returns, body="", classes=""):
    return f'{classes}def parse(text: str){returns}:\n    r"""An address.\n\n{FORMAT}{body}'


def compiled(text, name="parse"):
    function = open_function(text)
    exec(apply_edits(text, function.bodies.edits(function.formats.stated.parser)), names := {})
    return eval(name, names)


def test_the_example_is_written_and_checked_without_a_model(tmp_path):
    file = tmp_path / "formats.py"
    file.write_bytes(EXAMPLE.read_bytes().replace(b"\n", b"\r\n"))
    flags = ["--model", "none", "--interpreter", sys.executable, "--json"]
    done = candor("suggest", file, *flags, "--function", "parse_frame", "--write")
    report = json.loads(done.stdout)
    assert (report["verdict"], report["tokens"], done.returncode) == ("suggest", 0, 0)
    assert (
        b"candor" not in file.read_bytes().partition(b"def parse_frame")[2].partition(b"def is")[0]
    )
    frame, udp = map(json.loads, candor("check", file, *flags).stdout.splitlines())
    assert (frame["verdict"], udp["verdict"]) == ("consistent", "refuted")
    assert "malformed" in udp["reason"] and udp["input"].startswith("parse_udp(b")


def test_a_parser_returns_what_its_signature_asks_for():
    record = "from dataclasses import dataclass\n@dataclass\nclass A:\n    port: int | None\n"
    results = {
        " -> bool": True,
        " -> None": None,
        " -> tuple[str, int | None]": ("a", 80),
        " -> tuple[str, str] | None": ("a", "080"),
        " -> dict": {"host": "a", "port": 80},
        "": {"host": "a", "port": 80},
    }
    assert {returns: compiled(address(returns))("a:080") for returns in results} == results
    assert vars(compiled(address(" -> A", classes=record))("a")) == {"port": None}
    assert compiled(address(" -> bool"))("a:" + "9" * 5000) is False
    assert compiled(address(" -> dict | None"))("a:0") is None
    errors = {
        "?": "bad host at offset 0",
        "ab:0": "port is out of range at offset 3",
        "ab:1\n": "unexpected text after port at offset 4",
    }
    for text, message in errors.items():
        with pytest.raises(ValueError, match=message):
            compiled(address(" -> dict"))(text)


def test_a_class_method_builds_its_own_class():
    text = (
        "from typing import NamedTuple, Self\nclass Colour(NamedTuple):\n\tred: int\n\tmatch: int\n"
        "\t@classmethod\n\tdef of(cls, match: str) -> Self:\n"
        '\t\t"""format: #(?P<red>[0-9a-f]{2})(?P<match>[0-9a-f]{2})"""\n'
    )
    assert compiled(text, "Colour.of")("#ff10") == (255, 16)
    assert sample(text, model="none").verdict == "suggest"


@pytest.mark.parametrize(
    ("returns", "body", "said"),
    [
        (" -> bool", "return bool(re.fullmatch('[a-z]+(:[0-9]+)?', text))", "out of range"),
        (" -> dict", "return {'host': text, 'port': [][0]}", "raises IndexError"),
        (" -> Path", "raise ValueError", "is well-formed"),
    ],
)
def test_check_holds_a_parser_to_its_format(tmp_path, returns, body, said):
    file = tmp_path / "m.py"
    file.write_text(address(returns, f"    {body}\n", "import re\nfrom pathlib import Path\n"))
    finding = review(file)
    assert (finding.verdict, said in finding.reason) == ("refuted", True), finding.reason


def test_a_look_around_is_checked_on_samples_and_called_so(tmp_path):
    (file := tmp_path / "m.py").write_text(
        'def ok(s: str) -> bool:\n    """format: (?!aa)[ab]{2}"""\n'
        '    return s in ("ab", "ba", "bb")\n'
    )
    finding = review(file)
    assert (finding.verdict, "samples" in finding.reason) == ("consistent", True)


def test_a_format_guards_given_candidates_and_yields_to_no_example():
    stub = (
        'def ok(s: str) -> bool:\n    """format: [0-9]{2}\n\n    >>> ok("12")\n    True\n    """\n'
    )
    report = judge(stub, define("ok(s)", "return s.isdigit()"))
    assert (report.cause, "format" in report.reason) == ("contract-failed", True)
    report = sample(stub.replace('"12"', '"1"'), model="none")
    assert (report.cause, "your format" in report.remedy) == ("example-failed", True)


def test_a_format_that_cannot_be_used_is_reported_on_its_line():
    report = sample(address(" -> bool").replace("<= port", "<= door"), model="none")
    ((line, why),) = report.unusable
    assert (report.cause, line.line, why) == ("bad-format", 5, "it has no group named door")
    assert "has 3" in sample(address(" -> tuple[int, int, int]"), model="none").reason


@pytest.mark.parametrize(
    "text",
    [
        MEDIAN,
        'def f(text: str) -> bool:\n    """Whether it is a palindrome."""\n',
        'def f(text: str) -> dict:\n    """Parse it.\n\n    format: host[:port]\n    """\n',
        'def f(text: str, format=""):\n    r"""Args:\n        format: such as \\d+\n    """\n',
    ],
)
def test_other_stubs_have_no_format_and_ask_for_none(text):
    formats = open_function(text).formats
    assert (formats.stated, formats.faults, formats.prompt) == (None, [], None)


def drawn(*texts):
    return [Sample("format", at, text + "\n", continues=True) for at, text in enumerate(texts)]


def test_drawn_formats_give_the_question_and_the_survivor_is_saved(tmp_path):
    late, spelled = TIME.replace("23", "24"), r"(?P<a>[01]\d|2[0-3]):(?P<b>[0-5]\d)"
    failing, unsafe = TIME.replace("0 <= h", "10 <= h"), r"(?P<h>(?:\d+)+):(?P<m>\d\d)"
    (body,) = define("parse_time(text)", "re.match('(0+)+1', text)\nreturn 9, 30")
    samples = [*drawn(*[TIME, spelled, late, late] * 2, failing, unsafe), Sample("code", 0, body)]
    report = sample(WORDS, samples, rounds=1, risk=0.05)
    assert (report.verdict, report.question.call) == ("ask", "parse_time('24:11')")
    assert sum("exponentially" in attempt.feedback for attempt in report.attempts) == 2

    function = open_function(WORDS)
    text = apply_edits(WORDS, function.answers.add_result(report.question.probe, "ValueError"))
    report = sample(text, drawn(*[TIME] * 4, spelled, spelled, late), risk=0.5)
    assert report.verdict == "suggest" and "5 other drawn formats proved equal" in report.reason
    (file := tmp_path / "m.py").write_text(
        saved := apply_edits(text, open_function(text).bodies.edits(report.best))
    )
    assert "    format:\n" + r"        (?P<h>\d\d)" in saved and report.code == saved
    assert passes(file) and review(file).verdict == "consistent"


def test_a_drawn_format_may_not_hide_a_field_that_the_result_needs():
    stub = "class Pair(NamedTuple):\n    low: int\n    high: int\n\n\n"
    stub += 'def parse(data: bytes) -> Pair:\n    """Parse two big-endian 16-bit fields."""\n'
    (hiding,) = drawn("_magic: u8\n_low: u16\nassert _low > 0\nhigh: u16")
    parser = open_function(f"from typing import NamedTuple\n{stub}").formats.read(hiding)
    assert parser.format == "_magic: u8\nlow: u16\nassert low > 0\nhigh: u16"
