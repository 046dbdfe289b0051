import sys
from textwrap import dedent, indent

import pytest

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.features.diff.review import diff
from repositories import commit, write

IMPORTS = "import hashlib, os, random, time, uuid\n"
# Each function's signature, its old and new body, and how the line about it begins.
CASES = {
    "shipping(cents: int)": (
        "return 0 if cents >= 5000 else 499",
        "return 0 if cents > 5000 else 499",
        "changed `shipping(5000)` was 0, now 499",
    ),
    "mean(xs)": (
        "total = 0\nfor x in xs:\n    total += x / len(xs)\nreturn total",
        "return sum(xs) / len(xs) if xs else 0",
        "same same on",
    ),
    "remark(n)": ("return n+1", "# One more.\nreturn n + 1", "same same code"),
    "least(xs: list[int])": (
        "return sorted(xs)[0]",
        "xs.sort()\nreturn xs[0]",
        "changed `least([",
    ),
    "greet(name: str)": (
        "return len(name)",
        "print(name)\nreturn len(name)",
        "changed `greet(",
    ),
    "save(n: int)": (
        "open('out.txt', 'w').write(f'{n}')",
        "open('out.txt', 'w').write(f'{n}!')",
        "changed `save(",
    ),
    "chunks(size: int)": (
        "if size < 0:\n    raise ValueError('negative')\nreturn size",
        "return size",
        "changed `chunks(-1)` raised ValueError: negative, now gives -1",
    ),
    "role(name: str)": (
        "return name == 'a rather long and secret name'",
        "return False",
        "changed `role('a rather long and secret name')` was True, now False",
    ),
    "whole(values: list)": (
        "'''Keep the integers among any values.'''\nreturn [v for v in values if type(v) is int]",
        "'''Keep the integers.'''\nreturn [v for v in values if isinstance(v, int)]",
        "changed `whole([",
    ),
    "half(n: int)": (
        "'''pre: n >= 0'''\nreturn n // 2",
        "'''pre: n >= 0'''\nreturn int(n / 2)",
        "same same on",
    ),
    "first(xs: list[int])": ("return sorted(xs)[0]", "return min(xs)", "same same on"),
    "order(n: int)": (
        "return {'id': str(uuid.uuid4()), 'at': time.time(), 'n': 2 * n, 'of': repr(object())}",
        "return {'id': str(uuid.uuid4()), 'at': time.time(), 'n': n + n, 'of': repr(object())}",
        "same same on",
    ),
    "invoice(n: int)": (
        "return {'id': str(uuid.uuid4()), 'n': 2 * n}",
        "return {'id': str(uuid.uuid4()), 'n': n * n}",
        "changed `invoice(",
    ),
    "toss()": (
        "return random.random() < 0.5",
        "return random.random() >= 0.5",
        "unverified its results vary",
    ),
    "secret(text: str)": (
        "if hashlib.md5(text.encode()).hexdigest()[:9] == 'f' * 9:\n    return 1\nreturn len(text)",
        "if hashlib.md5(text.encode()).hexdigest()[:9] == 'f' * 9:\n    return 2\nreturn len(text)",
        "unverified none of",
    ),
    "fetch(n: int)": (
        "return open('/etc/shadow').read()[n]",
        "return open('/etc/shadow').read()[n + 1]",
        "unverified not compared",
    ),
    "digits(n: int)": (
        "while n > 9:\n    n //= 10\nreturn n",
        "while n > 9:\n    n // 10\nreturn n",
        "changed `digits(",
    ),
    "typo(n: int)": (
        "return max(n, 0)",
        "return n if n >= 0 else zero",
        "changed `typo(-1)` was 0",
    ),
    "scaled(factor: int)": (
        "def scale(n: int):\n    return n * factor\nreturn scale",
        "def scale(n: int):\n    return n + factor\nreturn scale",
        "changed `scale",
    ),
}
CART = """
class Cart:
    def __init__(self):
        self.{field} = []

    def add(self, price: int):
        self.{field}.append(price)
        return len(self.{field})
"""
OLD = {
    "shop/__init__.py": "",
    "shop/rates.py": """
        RATE = 20

        def tax(cents: int):
            return cents * RATE // 100

        def clean(text: str):
            return text.strip().lower()

        def tagged(tag: str, tags=None):
            tags = [] if tags is None else tags
            tags.append(tag)
            return tags

        def pad(text: str, width: int = 4):
            return text.ljust(width)

        def gone():
            return "for good"
    """,
    "shop/bills.py": """
        from shop.rates import tax
        from shop.util import sign

        def gross(cents: int):
            return cents + tax(cents)

        def bill(cents: int):
            return f"{gross(cents)}"

        def doubled(cents: int):
            return tax(cents) * 2

        def direction(n: int):
            return sign(n)
    """,
    "shop/util.py": "def sign(n: int):\n    return (n > 0) - (n < 0)\n",
    "shop/cart.py": CART.format(field="_items"),
}
NEW = {
    "shop/rates.py": """
        RATE = 21

        def tax(cents: int):
            return cents * RATE // 100

        def tagged(tag: str, tags=[]):
            tags.append(tag)
            return tags

        def pad(text: str, width: int = 4, fill: str = " "):
            return text.ljust(width, fill)

        def fresh(a, b):
            while a:
                a, b = b % a, a
    """,
    "shop/bills.py": OLD["shop/bills.py"].replace("tax(cents) * 2", "2 * tax(cents)"),
    "shop/text.py": "def tidy(text: str):\n    return text.strip().upper()\n",
    "shop/util.py": None,
    "shop/util/__init__.py": "def sign(n: int):\n    return (n > 0) - (n <= 0)\n",
    "shop/cart.py": CART.format(field="_prices"),
}


def results(root, unsaved=frozendict(), **settings):
    settings = Settings(interpreter=sys.executable, **{"proof_seconds": 0} | settings)
    found = diff([root], "HEAD", False, settings, ProgressMonitor(), unsaved)
    return {difference.function: difference for difference in found}


def changed(root, old, new, **settings):
    for save, files in ((commit, old), (write, new)):
        save(root, {name: text and dedent(text) for name, text in files.items()})
    return results(root, **settings)


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    old, new = (
        IMPORTS + "".join(f"def {k}:\n{indent(v[at], '    ')}\n" for k, v in CASES.items())
        for at in (0, 1)
    )
    return changed(tmp_path_factory.mktemp("cases"), {"m.py": old}, {"m.py": new})


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return changed(tmp_path_factory.mktemp("shop"), OLD, NEW)


@pytest.mark.parametrize("signature", CASES)
def test_each_kind_of_change(cases, signature):
    name = signature.partition("(")[0]
    found = cases.get(name) or cases[f"{name}.scale"]
    assert f"{found.verdict} {found.reason}".startswith(CASES[signature][2])


def test_a_witness_shows_what_differs(cases):
    shown = {name: found.witness for name, found in cases.items()}
    assert "then xs is" in shown["least"].after
    assert len(shown["least"].input) <= len("least([10, 1])")
    assert "prints" in shown["greet"].after
    assert "out.txt" in shown["save"].after
    assert shown["digits"].after == "does not finish in time"
    assert (cases["mean"].coverage, cases["secret"].coverage) == (1, 0)
    assert cases["mean"].inputs > 100
    assert cases["shipping"].old_body.body.strip() == CASES["shipping(cents: int)"][0]


def test_a_change_is_reported_once_at_its_source(shop):
    tax = shop["tax"]
    assert (tax.verdict, tax.status) == ("changed", "dependent")
    assert set(tax.callers) == {"gross", "bill", "doubled"}
    assert shop.keys().isdisjoint(["gross", "bill", "direction"])
    assert shop["doubled"].verdict == "same"
    assert "apart from the changes in what it calls" in shop["doubled"].reason


def test_renames_moves_and_signatures(shop):
    tidy = shop["tidy"]
    assert (tidy.verdict, tidy.old_name, tidy.old_file.name) == ("changed", "clean", "rates.py")
    assert tidy.witness.probe.source == tidy.witness.input.replace("clean", "tidy")
    assert shop["sign"].reason == "`sign(0)` was 0, now -1"
    assert shop["sign"].callers == ("direction",)
    assert shop["pad"].verdict == "same"
    assert shop["pad"].old_signature == "(text: str, width: int = 4)"
    assert (shop["fresh"].status, shop["gone"].status) == ("new", "removed")


def test_state_counts_and_its_private_layout_does_not(shop):
    assert shop["tagged"].verdict == "changed"
    assert shop["Cart.add"].verdict == "same"
    assert shop["Cart.__init__"].verdict != "changed"


def test_javascript_and_typescript(tmp_path):
    old = {
        "rates.ts": "export const FREE = 5000;\n",
        "shop.ts": """
            import { FREE } from "./rates";
            export function shipping(cents: number) {
              return cents >= FREE ? 0 : 499;
            }
            export const total = (cents: number) => cents + shipping(cents);
        """,
        "text.js": """
            function vowels(s) {
              let n = 0;
              for (const c of s.toLowerCase()) if ("aeiou".includes(c)) n++;
              return n;
            }
            const token = (n) => `${Math.random()}`.repeat(n);
        """,
    }
    new = {
        "rates.ts": "export const FREE = 5001;\n",
        "text.js": """
            function vowels(s) {
              return [...s.toLowerCase()].filter((c) => "aeiou".includes(c)).length;
            }
            const token = (n) => String(Math.random()).repeat(n);
        """,
    }
    found = changed(tmp_path, old, new)
    assert found["shipping"].reason == "`shipping(5000)` was 0, now 499"
    assert found["shipping"].callers == ("total",)
    assert found["vowels"].verdict == "same"
    assert found["token"].verdict != "changed"


def test_a_script_may_assign_to_a_name_that_it_never_declared(tmp_path):
    code = "function sum(n) {{ total = 0; for (i = 0; i {} n; i++) total += i; return total; }}\n"
    found = changed(tmp_path, {"m.js": code.format("<")}, {"m.js": code.format("<=")})
    assert found["sum"].reason == "`sum(1)` was 0, now 1"


def test_a_new_test_lends_its_arguments_and_unsaved_text_counts(tmp_path):
    function = "def area(shape):\n    return {}\n"
    test = "from m import area\ndef test_area():\n    assert area({{'w': 2, 'h': {}}})\n"
    old = function.format("shape['w'] * shape['h']")
    commit(tmp_path, {"m.py": old, "test_m.py": test.format(3), "pyproject.toml": ""})
    write(tmp_path, {"test_m.py": test.format("3, 'zoom': 2")})
    assert not results(tmp_path)
    new = function.format("shape['w'] * shape['h'] * shape.get('ZOOM'.lower(), 1)")
    assert "'zoom'" in results(tmp_path, {tmp_path / "m.py": new})["area"].witness.input


def test_a_symbolic_search_proves_or_refutes(tmp_path):
    text = "def big(a: int, b: int):\n    return {}\ndef rare(a: int):\n    return {}\n"
    old = text.format("a if a > b else b", "1")
    new = text.format("b if b >= a else a", "1 // (a * 7919 - 62710561 or None) * 0 + 1")
    found = changed(tmp_path, {"m.py": old}, {"m.py": new}, proof_seconds=5)
    assert (found["big"].verdict, found["big"].proved) == ("same", True)
    assert found["rare"].witness.input == "rare(7919)"
