"""Each test plants a canary, and reads all that an endpoint was sent."""

import json
import sys
from itertools import count

import pytest

from candor.features.prompts.privacy import redact
from harness import candor
from mock_endpoint import MockEndpoint
from repositories import git, write

GREET = '''\
def greet(n: int) -> str:
    """Greet, using NOTE.

    >>> greet(1)
    'hi'
    """
'''
NOTE = 'NOTE = "canary"\n'
LOCAL = {".gitignore": "local.*", "local.py": NOTE}


def sent(root, files, *bodies, command=("suggest", "m.py"), form="def greet(n):\n    {}  # {}"):
    git(root, "init")
    write(root, files)
    turns = count()

    def reply(_):
        return f"```\n{form.format(bodies[(turn := next(turns)) % len(bodies)], turn)}\n```"

    with MockEndpoint(reply) as server:
        options = ["--endpoint", server.url, "--interpreter", sys.executable]
        result = candor(*command, *options, "--rounds", "2", "--samples", "2", cwd=root)
    text = json.dumps([request.body for request in server.requests])
    assert "An earlier version" in text, result.stderr
    return text


@pytest.mark.parametrize(
    ("files", "top"),
    [
        ({".gitignore": "private/\n!conf.py", "private/conf.py": NOTE}, "private.conf"),
        ({".git/info/exclude": "local.py", "local.py": NOTE}, "local"),
        (LOCAL, "link"),
        (LOCAL | {"conf.py": "from local import NOTE"}, "conf"),
    ],
)
def test_an_ignored_import(tmp_path, files, top):
    (tmp_path / "link.py").symlink_to("local.py")
    files = files | {"m.py": f"from {top} import NOTE\n{GREET}"}
    assert "canary" not in sent(tmp_path, files, "return NOTE")


@pytest.mark.parametrize(
    "bodies",
    [
        ["import local\n    return local.NOTE"],
        ["from conf import NOTE\n    raise ValueError(NOTE)"],
        ["return __import__('local').NOTE if n else 0\n    import local"],
        ["return __import__('local').NOTE"],
        ["import vault\n    return vault.DB_PASS.upper()"],
    ],
)
def test_what_only_a_candidate_imports(tmp_path, bodies):
    files = {"m.py": GREET, "conf.py": "from local import NOTE", "vault.py": "DB_PASS = 'canary'"}
    assert "canary" not in sent(tmp_path, LOCAL | files, *bodies).lower()


def test_notes_are_sent_while_no_ignored_file_is_loaded(tmp_path):
    files = LOCAL | {"m.py": GREET, "public.py": "NOTE = 'sparrow'"}
    assert "gives 'sparrow'" in sent(tmp_path, files, "import public\n    return public.NOTE")


def test_what_only_a_test_imports(tmp_path):
    test = "import local\nfrom m import greet\ndef test_it():\n    assert greet(2) == local.NOTE\n"
    files = LOCAL | {"m.py": GREET, "test_m.py": test}
    assert "canary" not in sent(tmp_path, files, "return 'hi'")


@pytest.mark.parametrize(
    "goal",
    [("--objective", "goal.py::score"), ("--tests", "checks"), ("--objective", "local.py::f")],
)
def test_what_only_an_objective_imports(tmp_path, goal):
    # Without the function's name, so that it is none of the function's own tests.
    body = "():\n    return getattr(m, 'gr' 'eet')(NOTE)\n"
    top = "import m\nfrom local import NOTE\n"
    files = LOCAL | {"goal.py": f"{top}def score{body}", "local.py": f"import m\n{NOTE}def f{body}"}
    files |= {"checks/test_a.py": f"{top}def test_a{body}"} if "checks" in goal else {}
    files["m.py"] = "def greet(n):\n    'Greet.'\n    return int(n)\n"
    command = ("improve", "m.py", "--function", "greet", "--evaluations", "2", *goal)
    assert "canary" not in sent(tmp_path, files, "return float(n)", command=command)


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("", "return require('./local.cjs').NOTE;"),
        ("import { NOTE } from './link';\n", "return NOTE;"),
        ("import { NOTE } from './hidden.js';\n", "return NOTE;"),
    ],
)
def test_javascript(tmp_path, top, body):
    (tmp_path / "link.js").symlink_to("local.js")
    (tmp_path / "hidden.js").symlink_to("plain.js")
    stub = "/**\n * Greet.\n * @example\n * greet(1) // => 'hi'\n */\nfunction greet(n) {}\n"
    files = dict.fromkeys(("local.js", "plain.js"), f"export const {NOTE}")
    files |= {
        ".gitignore": "local.*\nhidden.js",
        "local.cjs": f"exports.{NOTE}",
        "m.js": top + stub,
    }
    form = "function greet(n) {{\n  {} // {}\n}}"
    assert "canary" not in sent(tmp_path, files, body, command=("suggest", "m.js"), form=form)


def test_secrets_around_the_function(tmp_path):
    top = 'DB_PASS = "canary"\nCONN = "host=db password=canary"\n'
    text = sent(tmp_path, {"m.py": top + GREET}, "return CONN")
    assert ("canary" in text, "host=db password=REDACTED" in text) == (False, True)


@pytest.mark.parametrize(
    "line",
    [
        'SMTP_PASS: str = "canary"',
        "const smtpPass = `canary`;",
        '{ user: "me", pass: "canary" }',
        'PASS = os.getenv("X_PASS", "canary")',
        'const key = process.env.API_KEY ?? "canary";',
        'DB_KEY = "canary"; contraseña = "canary"',
        'if "canary" == password: pass',
        '"Server=db;Pwd=canary;Port=1"',
        '"https://example.com/?a=1&api_key=canary&b=2"',
        '["mysql", "--password=canary"]',
        'ENV = """\nHOST=db\nDB_PASS=canary\n"""',
        '"https://hooks.slack.com/services/T0/B0/canary"',
        f'"SG.{"canary".ljust(22, "a")}.{"a" * 43}"',
        f'"glpat-{"canary1".ljust(20, "a")}"',
        f'"npm_{"canary1".ljust(36, "a")}"',
    ],
)
def test_a_secret_is_taken_out(line):
    assert "canary" not in redact(line)


@pytest.mark.parametrize(
    "line",
    [
        "connect(host=host, password=password)",
        'secretary = "Somebody"; first_pass = "forward"; bypass = "always"; PASS = "passed"',
        'if token == "(": tokenizer = "bert-base"',
        'f"password={password}", "password=%s", "SET password = ?"',
        '"""Call login(user, password=word), or leave password=None."""',
        'LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"; APACHELICENSE = 1',
        'DIGEST = "3e25960a79dbc69b674cd4ec67a72c62"; ADDRESS = "8.8.8.8"',
    ],
)
def test_ordinary_code_is_left_alone(line):
    assert redact(line) == line
