import json
import subprocess
import sys

import pytest

from harness import DOUBLE, candor, define
from mock_endpoint import MockEndpoint

RIGHT = DOUBLE + "    return 2 * n\n"
RIVALS = define("double(n)", "return 2 * n", "return n + n", "return n * 2")


def check(*arguments, **options):
    return candor(
        "check", "--model", "none", "--interpreter", sys.executable, *arguments, **options
    )


@pytest.mark.parametrize(
    ("text", "verdict", "status", "said"),
    [
        (RIGHT, "consistent", 0, "3 of 3"),
        ("def double(n: int): return 2 * n  # Short.\n", "consistent", 0, "3 of 3"),
        (DOUBLE + "    return n\n", "refuted", 1, "double(2) should give 4, but it gives 2"),
        (DOUBLE + "    return math.floor(2 * n)\n", "refuted", 1, "undefined name 'math'"),
        ("def double(n: int):\n\t'post: result >= n'\n\treturn n * 2\n", "refuted", 1, "double(-"),
        ("def double(n: int):\n    'post: result\xa0< 0'\n    return 2 * n\n", "refuted", 1, "< 0"),
        (
            "def double(n: int):\n    'post: abs(result'\n    return 2 * n\n",
            "consistent",
            0,
            "not use",
        ),
        (DOUBLE + "    return n * n\n", "suspect", 1, "3 independent candidates"),
        (DOUBLE + "    return 2 * n * n // n\n", "suspect", 1, "double(0)"),
        (
            DOUBLE + "    if n < 0:\n        raise ValueError\n    return 2 * n\n",
            "consistent",
            0,
            "",
        ),
        ("import absent\n" + DOUBLE + "    return absent.f(n)\n", "unverified", 3, "absent"),
    ],
)
def test_verdicts(tmp_path, text, verdict, status, said):
    (file := tmp_path / "a.py").write_text(text, "utf-8")
    (given := tmp_path / "given.json").write_text(json.dumps(RIVALS))
    result = check(file, "--function", "double", "--json", "--candidates", given)
    finding = json.loads(result.stdout)
    assert (finding["verdict"], result.returncode) == (verdict, status)
    assert said in finding["reason"]
    assert file.read_text("utf-8") == text


def test_the_model_never_sees_the_body(tmp_path):
    (file := tmp_path / "a.py").write_text(
        DOUBLE + "    # My own way.\n    return n * n + 987 * 0\n"
    )
    with MockEndpoint(lambda _: RIVALS[0]) as endpoint:
        result = candor("check", file, "--endpoint", endpoint.url, "--interpreter", sys.executable)
    assert result.stdout.startswith(f"{file}:1: double: suspect.")
    assert endpoint.messages
    assert not any("987" in message or "own way" in message for message in endpoint.messages)


def test_a_folder_as_sarif(tmp_path):
    for name in ("my code/a.py", "tests/test_a.py", ".venv/b.py"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("\n" + DOUBLE + "    return n\ndef bare(): return 1\n")
    (result,) = json.loads(check(".", "--sarif", cwd=tmp_path).stdout)["runs"][0]["results"]
    assert (result["ruleId"], result["level"]) == ("refuted", "error")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20code/a.py"},
        "region": {"startLine": 2},
    }


def test_only_functions_that_differ_from_a_revision(tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run(
            ["git", *identity, *arguments], cwd=tmp_path, check=True, capture_output=True
        )

    def checked(*arguments, cwd=tmp_path):
        lines = check("--json", *arguments, cwd=cwd).stdout.splitlines()
        return [json.loads(line)["function"] for line in lines]

    (folder := tmp_path / "src").mkdir()
    (folder / "a.py").write_text(RIGHT + RIGHT.replace("double", "twice"))
    git("init")
    git("add", ".")
    git("commit", "-m", "Start")
    assert checked("--changed") == []
    (folder / "a.py").write_text(
        "\n" + RIGHT + DOUBLE.replace("double", "twice") + "    return n\n"
    )
    (folder / "b.py").write_text(RIGHT.replace("double", "new"))
    assert checked("--changed") == checked("--changed", cwd=folder) == ["twice", "new"]
    assert checked("--changed=HEAD", "src/a.py") == ["twice"]
    assert check("--changed", "absent", cwd=tmp_path).returncode == 2


@pytest.mark.parametrize("arguments", [[], ["absent.py"], ["a.py", "--function", "absent"]])
def test_bad_usage(tmp_path, arguments):
    (tmp_path / "a.py").write_text(RIGHT)
    result = check(*arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
