import json
import sys

import pytest

from harness import candor
from mock_endpoint import MockEndpoint
from repositories import commit, git, write

OLD = "def shipping(cents):\n    return 0 if cents >= 5000 else 499\n"
NEW = OLD.replace(">=", ">")


def diff(root, *arguments):
    return candor("diff", "--interpreter", sys.executable, *arguments, cwd=root)


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def shop(tmp_path):
    commit(tmp_path, {"src/shop.py": OLD, "other.py": "def one():\n    return 1\n"})
    return tmp_path


def test_the_work_tree_as_json_and_nothing_is_touched(shop):
    (shop / "src/shop.py").write_bytes(f"\ufeff\n{NEW}".replace("\n", "\r\n").encode())
    write(shop, {"other.py": "def one():\n    return 2\n"})
    before = snapshot(shop)
    result = diff(shop, "HEAD", "--paths", "src", "--json")
    line = json.loads(result.stdout)
    assert [line[key] for key in ("function", "file", "line", "verdict")] == [
        *("shipping", "src/shop.py", 2, "changed")
    ]
    assert (line["input"], line["before"], line["after"]) == ("shipping(5000)", "0", "499")
    assert (result.returncode, snapshot(shop)) == (1, before)


def test_the_index_as_sarif(shop):
    write(shop, {"src/shop.py": NEW})
    git(shop, "add", "-A")
    write(shop, {"src/shop.py": OLD, "other.py": "def one():\n    return 2\n"})
    result = diff(shop / "src", "--staged", "--sarif")
    (found,) = json.loads(result.stdout)["runs"][0]["results"]
    assert (found["ruleId"], result.returncode) == ("changed", 1)
    assert found["message"]["text"] == "shipping: `shipping(5000)` was 0, now 499"
    assert found["locations"][0]["physicalLocation"]["artifactLocation"] == {"uri": "src/shop.py"}


def test_statuses_without_a_change(shop):
    write(shop, {"new.py": "def two():\n    return 2\n"})
    result = diff(shop)
    assert (result.returncode, "new.py:1: two: new function" in result.stdout) == (0, True)
    write(shop, {"other.py": "import absent\ndef one():\n    return absent.one\n"})
    result = diff(shop)
    assert (result.returncode, "one: unverified: not run" in result.stdout) == (3, True)


def test_it_says_what_to_do(shop, tmp_path_factory):
    def remedy(root, *arguments):
        result = diff(root, *arguments)
        assert (result.returncode, result.stdout) == (2, "")
        return result.stderr

    elsewhere = tmp_path_factory.mktemp("bare")
    assert "git init" in remedy(elsewhere)
    assert "give --paths other.py" in remedy(shop, "other.py")
    assert "does not exist" in remedy(shop, "--paths", "nowhere")
    commit(shop, {"src/shop.py": NEW})
    git(elsewhere, "clone", "--depth", "1", shop.as_uri(), ".")
    assert "git fetch --unshallow" in remedy(elsewhere, "HEAD~1")
    git(shop, "checkout", "-b", "side", "HEAD~1")
    commit(shop, {"src/shop.py": OLD.replace("499", "500")})
    git(shop, "merge", "main", check=False)
    assert "shop.py has a merge conflict" in remedy(shop)


def test_a_named_model_adds_inputs(tmp_path):
    text = "def check(word: str):\n    return len(word){}\n"
    commit(tmp_path, {"m.py": text.format("")})
    write(tmp_path, {"m.py": text.format(" + (word[::-1] in {'arbez' * 2})")})
    with MockEndpoint(lambda _: "```python\ncheck('zebrazebra')\n```") as endpoint:
        result = diff(tmp_path, "--endpoint", endpoint.url)
    assert "`check('zebrazebra')` was 10, now 11" in result.stdout
    assert diff(tmp_path).returncode == 0
