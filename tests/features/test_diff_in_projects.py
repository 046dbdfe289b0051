"""`diff` with a project's own tests, data files and packages."""

import json
import sys
from textwrap import dedent

import pytest

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.features.diff.review import diff
from repositories import commit, write

LEDGER = """
    class Ledger:
        def __init__(self, connection):
            connection.execute("create table entries (cents)")
            self.connection = connection

        def total(self, least: int):
            rows = self.connection.execute("select cents from entries").fetchall()
            return {total}

        def count(self):
            rows = self.connection.execute("select cents from entries").fetchall()
            return {count}

        def largest(self):
            rows = self.connection.execute("select cents from entries").fetchall()
            if len(rows) > 1000:
                return {many}
            return max(rows)[0]
"""
FIXTURE = """
    import sqlite3, pytest
    from books.ledger import Ledger
    from books.units import CENTS

    @pytest.fixture
    def ledger():
        ledger = Ledger(sqlite3.connect(":memory:"))
        ledger.connection.executemany("insert into entries values (?)", {rows})
        return ledger
"""
TEST = """
    def test_ledger(ledger):
        assert ledger.total(5) > 0
        assert ledger.count() and ledger.largest()
"""
RATES = """
    import json, pathlib

    RATES = json.loads((pathlib.Path(__file__).parent / "rates.json").read_text())

    def tax(cents: int):
        return cents * RATES.get({key!r}, 0) // 100

    def rate():
        return max(RATES.values()){remark}
"""
WORDS = """
    def ordinal(n: int):
        return f"{{n}}{ending}"

    def place(n: int):
        return ordinal(n)

    def digits(n: int):
        ordinal = len(str(n))
        return ordinal

    def kind():
        return "an ordinal"

    class Rank:
        def ordinal(self):
            return ordinal(1)
"""


def compared(root, old, new):
    for save, files in ((commit, old), (write, new)):
        save(root, {name: text and dedent(text) for name, text in files.items()})
    settings = Settings(interpreter=sys.executable, proof_seconds=0)
    return {d.function: d for d in diff([root], "HEAD", False, settings, ProgressMonitor())}


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    total = "sum(cents for (cents,) in rows if cents {} least)"
    old = {
        "pyproject.toml": "",
        "books/__init__.py": "",
        "books/units.py": "CENTS = 100\n",
        "books/ledger.py": LEDGER.format(total=total.format(">="), count="len(rows)", many="0"),
        "books/rates.json": '{"tax": 20}',
        "books/rates.py": RATES.format(key="tax", remark=""),
        "books/words.py": WORDS.format(ending="th"),
        "tests/conftest.py": FIXTURE.format(rows="[(5,), (7,)]"),
        "tests/test_ledger.py": TEST,
    }
    new = {
        "books/units.py": None,
        "books/units/__init__.py": "CENTS = 100\n",
        "books/ledger.py": LEDGER.format(
            total=total.format(">"), count="sum(1 for _ in rows)", many="None"
        ),
        "books/rates.json": '{"vat": 20}',
        "books/rates.py": RATES.format(key="vat", remark="  # The highest."),
        "books/words.py": WORDS.format(ending="."),
        "tests/conftest.py": FIXTURE.format(rows="[(5,), (7,), (9,)]"),
        "tests/test_added.py": TEST,
    }
    return compared(tmp_path_factory.mktemp("books"), old, new)


def test_objects_come_from_the_old_tests_on_both_sides(books):
    assert books["Ledger.total"].reason == (
        "`self.total(5)  # call 1 in tests/test_ledger.py::test_ledger` was 12, now 7"
    )
    assert books["Ledger.count"].reason == "same on 1 call inside your tests"
    assert books["Ledger.largest"].verdict == "unverified"


def test_a_changed_data_file_allows_neither_an_alarm_nor_a_proof(books):
    assert books["tax"].cause == "changed-data"
    assert not books["rate"].proved
    assert "rates.json has changed" in books["rate"].reason


def test_a_local_variable_or_a_string_is_no_call(books):
    assert sorted(books["ordinal"].callers) == ["Rank.ordinal", "place"]


def test_each_side_of_a_typescript_project_has_its_own_modules(tmp_path):
    options = {"baseUrl": ".", "paths": {"@/*": ["src/*"]}}
    price = """
        import twice from "twice";
        import {{ fee }} from "@/{}";
        import {{ clamp }} from "@/limits";
        export function price(cents: number) {{
          return twice(cents) + fee(cents);
        }}
        export const shown = (n: number) => `${{clamp(n)}}`;
        export function other(n: number) {{
          const clamp = n + 1;
          return clamp;
        }}
    """
    clamp = "export function clamp(n: number) {{\n  return Math.min(n, {});\n}}\n"
    fee = "export function fee(cents: number) {\n  return cents > 100 ? 0 : 5;\n}\n"
    write(
        tmp_path,
        {
            "node_modules/twice/package.json": '{"name": "twice", "main": "index.js"}',
            "node_modules/twice/index.js": "module.exports = (n) => 2 * n;\n",
        },
    )
    old = {
        ".gitignore": "node_modules\n",
        "package.json": '{"type": "module", "dependencies": {"twice": "1"}}',
        "tsconfig.json": json.dumps({"compilerOptions": options}),
        "src/price.ts": price.format("old/fees"),
        "src/old/fees.ts": fee,
        "src/limits.ts": clamp.format(10),
    }
    new = {
        "src/price.ts": price.format("charges"),
        "src/old/fees.ts": None,
        "src/charges.ts": fee,
        "src/limits.ts": clamp.format(11),
    }
    found = compared(tmp_path, old, new)
    assert (found["clamp"].verdict, found["clamp"].callers) == ("changed", ("shown",))
    assert (found["price"].verdict, found["fee"].verdict) == ("same", "same")


def test_a_new_test_shows_what_a_fix_has_changed(tmp_path):
    code = "def first(rows{}):\n    if rows.has_failed():\n        return {}\n    return 1\n"
    test = """
        import m
        class Rows:
            def __init__(self, state): self.has_failed = lambda: state
        def test_first(): assert m.first(Rows(False))
    """
    old = {"pyproject.toml": "", "m.py": code.format("", "rows.first"), "test_m.py": test}
    regression = "    def test_failed(): assert m.first(Rows(True)) is None\n"
    new = {"m.py": code.format(": object", "None"), "test_m.py": test + regression}
    found = compared(tmp_path, old, new)["first"]
    assert found.verdict == "changed" and found.witness.input.endswith("test_m.py::test_failed")
