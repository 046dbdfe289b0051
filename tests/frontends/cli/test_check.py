import json
import os
import sys

import pytest

from harness import DOUBLE, candor, define
from mock_endpoint import MockEndpoint
from repositories import commit, git, write

RIGHT = DOUBLE + "    return 2 * n\n"
RIVALS = define("double(n)", "return 2 * n", "return n + n", "return n * 2")


def check(*arguments, **options):
    return candor(
        "check", "--model", "none", "--interpreter", sys.executable, *arguments, **options
    )


@pytest.mark.parametrize(
    ("text", "verdict", "status", "said"),
    [
        (RIGHT, "consistent", 0, "2 of 2"),
        ("def double(n: int): return 2 * n  # Short.\n", "consistent", 0, "2 of 2"),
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
    def checked(*arguments, cwd=tmp_path):
        lines = check("--json", *arguments, cwd=cwd).stdout.splitlines()
        return [json.loads(line)["function"] for line in lines]

    (folder := tmp_path / "src").mkdir()
    (folder / "a.py").write_text(RIGHT + RIGHT.replace("double", "twice"))
    git(tmp_path, "init")
    assert checked("--changed") == ["double", "twice"]
    commit(tmp_path, {})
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


def test_sarif_has_no_placeholder_and_paths_from_the_repositorys_root(tmp_path):
    commit(tmp_path, {"src/a.py": DOUBLE + "    return {0}\n"})
    for path, folder in (("a.py", "src"), (tmp_path, ".."), ("../src", "src")):
        log = json.loads(check(path, "--sarif", cwd=tmp_path / folder).stdout)
        (result,) = log["runs"][0]["results"]
        assert "{{0}}" in result["message"]["text"]
        assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "src/a.py"


def test_each_file_has_its_own_projects_settings(tmp_path, monkeypatch):
    monkeypatch.delenv("CANDOR_PROOF_SECONDS")
    code = "def g(n: int):\n    'post: result >= 0'\n    "
    code += "return -1 if n % 1009 == 77 == n % 997 - 9 else 0\n"
    for name, seconds in (("a", 0), ("b", 5)):
        settings = f"[tool.candor]\nproof-seconds = {seconds}"
        write(tmp_path / name, {"pyproject.toml": settings, "m.py": code})
    for paths in (["a", "b"], ["."]):
        lines = check(*paths, "--json", cwd=tmp_path).stdout.splitlines()
        assert [json.loads(line)["verdict"] for line in lines] == ["consistent", "refuted"]


@pytest.mark.parametrize("how", [["."], ["--changed"]])
def test_an_odd_file_costs_only_itself(tmp_path, how):
    deep = "".join(f"{' ' * depth}def f():\n" for depth in range(200)) + " " * 200 + "pass"
    imports = "try:\n    import pipe, latin, deep\nexcept Exception:\n    pass\n"
    script = "import './tube.js';\n/** @example f(1) // => 2 */\nfunction f(n) { return n; }"
    commit(tmp_path, {"pyproject.toml": ""})
    write(tmp_path, {"deep.py": deep, "bad/pyproject.toml": "[", "bad/m.py": RIGHT})
    write(tmp_path, {"z.py": imports + DOUBLE + "    return n\n", "y.js": script})
    write(tmp_path, {"broken/.git": "gitdir: absent", "broken/m.txt": ""})
    (tmp_path / "latin.py").write_bytes(b"\n\n# caf\xe9\n")
    (tmp_path / "wide.py").write_text(RIGHT, "utf-16")
    (tmp_path / "gone.py").symlink_to("absent.py")
    for name in ("pipe.py", "tube.js", "conftest.py", "test_z.py"):
        os.mkfifo(tmp_path / name)
    result = check(*how, cwd=tmp_path)
    assert (result.returncode, result.stdout.count(": refuted")) == (1, 2)
    odd = ["deep.py", "latin.py", "wide.py", "bad/pyproject.toml"]
    for name in odd + ["gone.py", "pipe.py", "tube.js", "broken"] * (how == ["."]):
        assert name in result.stderr


def test_nothing_readable_is_bad_usage(tmp_path):
    os.mkfifo(pipe := tmp_path / "a.py")
    (file := tmp_path / "b.py").write_text(RIGHT)
    assert check(pipe).returncode == check(file, "--candidates", pipe).returncode == 2
    assert check(pipe, file).returncode == 0
    assert check(file, "--interpreter", "absent").returncode == 2


def test_no_model_means_no_limit_on_the_prompt(tmp_path):
    (file := tmp_path / "a.py").write_text(RIGHT.replace("Twice n.", "Twice n. " * 3000))
    (given := tmp_path / "given.json").write_text(json.dumps(RIVALS))
    assert ": consistent" in check(file, "--candidates", given).stdout
