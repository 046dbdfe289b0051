import os
import sys

import pytest

from candor.features.check.selection import choose_functions, source_files
from harness import DOUBLE, candor
from repositories import commit, git, write


def function(name, body, margin=""):
    lines = [f"def {name}({'self' if margin else 'n'}):", '    "Words."', f"    {body}"]
    return "".join(f"{margin}{line}\n" for line in lines)


def chosen(root):
    functions = choose_functions(source_files([root], pytest.fail, "HEAD"), pytest.fail)
    return " ".join(function.target.name for _, function in functions)


USER, OTHER = function("f", "return n * RATE"), function("other", "return n")
LOOP = "def _h(n):\n    for i in range(n):\n        n += i\n    return n\n"
METHODS = function("a", "return self._b()", "    ") + function("c", "return 1", "    ")
CLASS = f"class C:\n    K = 1\n{METHODS}    def _b(self):\n        return 2\n"
TEST = "from m import f, other\ndef test_f(x):\n    assert f(x) == 2\ndef test_o():\n    other(1)\n"
FIXTURE = "import pytest\n@pytest.fixture\ndef x():\n    return 5\n"
SCRIPT = (
    "/** Words. */\nexport function f(n) { return n * RATE; }\n/** Words. */\nconst g = () => 1;\n"
)
RATES = "export const RATE = 2;\nexport const MORE = 7;\n"


@pytest.mark.parametrize(
    ("files", "file", "old", "new", "expected"),
    [
        ({"m.py": "RATE = 2\n" + USER + OTHER}, "m.py", "2", "3", "f"),
        ({"m.py": "RATE = 2\n" + USER + OTHER}, "m.py", "RATE = 2", "", "f"),
        ({"m.py": "RATE = 2\n" + USER + OTHER}, "m.py", "2", "2\nRATE += 1", "f"),
        ({"m.py": "RATE = 2\n" + USER + OTHER}, "m.py", "2", "2\n# Why.\nMORE = 1", ""),
        ({"m.py": "RATE = []\nRATE.append(2)\n" + USER + OTHER}, "m.py", "2", "3", "f"),
        ({"m.py": "A = 2\nRATE = A\n" + USER + function("g", "f(n)")}, "m.py", "2", "3", "f g"),
        ({"m.py": LOOP + function("f", "_h(n)") + OTHER}, "m.py", "    ret", "        ret", "f"),
        ({"m.py": CLASS}, "m.py", "return 2", "return 3", "C.a"),
        ({"m.py": CLASS}, "m.py", "def _b", "def _d", "C.a"),
        ({"m.py": CLASS}, "m.py", "K = 1", "K = 3", "C.a C.c"),
        ({"m.py": "from a import RATE\n" + USER + OTHER}, "m.py", "from a", "from b", "f"),
        ({"m.py": "from a import RATE\n" + USER}, "m.py", "RATE\n", "RATE, MORE\n", ""),
        *(
            ({"m.py": code + OTHER, "p/__init__.py": "from .a import RATE"} | rates, "p/a.py", *end)
            for rates in [{"p/a.py": "from p.b import ONE\nRATE = 2\nMORE = 7", "p/b.py": "ONE=1"}]
            for end in [("2", "3", "f"), ("7", "8", ""), ("2", None, "f")]
            for code in (
                "from p.a import RATE\n" + USER,
                "from p import RATE\n" + USER,
                "from p.a import *\n" + USER,
                "import p.a\n" + function("f", "p.a.RATE"),
                "from p import a as z\n" + function("f", "z.RATE"),
                function("f", "from p.a import RATE as R; return R"),
            )
        ),
        ({"m.py": USER + OTHER, "tests/test_m.py": TEST}, "tests/test_m.py", "2", "3", "f"),
        (
            {"m.py": USER + OTHER, "tests/test_m.py": TEST, "conftest.py": FIXTURE},
            *("conftest.py", "5", "6", "f"),
        ),
        ({"m.js": RATES + SCRIPT}, "m.js", "2", "3", "f"),
        *(
            ({"m.ts": top + SCRIPT, "a.ts": RATES, "b.ts": 'export * from "./a";'}, "a.ts", *end)
            for top in ('import { RATE } from "./a.js";\n', 'import { RATE } from "./b";\n')
            for end in [("2", "3", "f"), ("7", "8", ""), ("2", None, "f")]
        ),
        (
            {"m.js": 'const { RATE } = require("./a");\n' + SCRIPT, "a.js": "exports.RATE = 2;"},
            *("a.js", "2", "3", "f"),
        ),
    ],
)
def test_a_change_is_followed_to_its_users(tmp_path, files, file, old, new, expected):
    commit(tmp_path, files | {"pyproject.toml": ""})
    assert chosen(tmp_path) == ""
    write(tmp_path, {file: None if new is None else files[file].replace(old, new, 1)})
    assert chosen(tmp_path) == expected


def test_other_line_ends_are_no_change(tmp_path):
    commit(tmp_path, {"m.py": USER})
    (tmp_path / "m.py").write_bytes(USER.replace("\n", "\r\n").encode("utf-8-sig"))
    assert chosen(tmp_path) == ""


@pytest.mark.parametrize("is_partial", [False, True])
def test_no_program_of_the_repository_runs(tmp_path, is_partial):
    root, program, mark = tmp_path / "project", tmp_path / "program", tmp_path / "ran"
    program.write_text(f"#!/bin/sh\necho $0 >> {mark}\nexit 1\n")
    program.chmod(0o755)
    commit(root / "sub", {"s.txt": "1", ".gitattributes": "* filter=x"})
    code = "K = 2\n" + DOUBLE + "    return K * n\n"
    commit(root, {"m.py": code, ".gitattributes": "* filter=x diff=x", ".gitignore": "git"})
    keys = """core.fsmonitor filter.x.clean filter.x.smudge filter.x.process diff.x.textconv
        diff.x.command diff.external core.pager pager.ls-files core.alternateRefsCommand"""
    blob = git(root, "rev-parse", "HEAD:m.py").stdout.strip()
    settings = dict.fromkeys(keys.split(), program)
    if is_partial:
        (root / ".git/objects" / blob[:2] / blob[2:]).unlink()
        settings |= {"remote.origin.promisor": "true", "remote.origin.url": root / "sub"}
        settings |= {"remote.origin.uploadpack": program, "protocol.file.allow": "always"}
    for folder in (root, root / "sub"):
        for key, value in settings.items():
            git(folder, "config", key, value)
    for name in ("git", ".git/hooks/post-index-change", ".git/hooks/reference-transaction"):
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).symlink_to(program)
    write(root, {"m.py": code.replace("2", "3", 1), "sub/s.txt": "2"})
    environment = os.environ | {"PATH": f".::{os.environ['PATH']}"}
    options = ["--model", "none", "--interpreter", sys.executable]
    result = candor("check", "--changed", *options, cwd=root, env=environment)
    assert (result.returncode, "double: refuted" in result.stdout) == (1, True)
    assert not mark.exists()
    git(root, *(["cat-file", "blob", blob] if is_partial else ["diff"]), check=False)
    assert mark.exists(), "git itself would have run nothing"
