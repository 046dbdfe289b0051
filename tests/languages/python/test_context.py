"""What a prompt shows of a module that is too large for it."""

from candor.core.settings import Settings
from candor.features.prompts.batches import Prompt
from harness import open_function
from repositories import commit, write

FILLER = "".join(
    f"    def step{n}(self, a, b):\n        return a * {n} + b * {n} - self.step{n - 1}(b, a)\n\n"
    for n in range(1, 40)
)
LEDGER = f'''\
from .base import Book


def _round_cents(amount):
    return round(amount, 2)


def tax_of(amount):
    return amount / 5


class Ledger(Book):
    def gross_price(self, item):
        """The price of an item with its tax."""
        return self.look_up(item) + tax_of(self.look_up(item))

{FILLER}
    def net_price(self, item):
        """The price of an item without its tax."""
        BODY

{FILLER.replace("step", "stage")}'''
FILES = {
    "shop/__init__.py": "",
    "shop/base.py": f"class Book:\n{FILLER}    def look_up(self, item):\n        return 1\n",
    "shop/cart.py": "from .ledger import Ledger\ndef total(ledger: Ledger, rows):\n"
    "    prices = [ledger.net_price(row.item) for row in rows]\n    return sum(prices)\n",
}


def opening(root, body="pass"):
    write(root, {"shop/ledger.py": (text := LEDGER.replace("BODY", body))})
    function = open_function(text, "net_price", root / "shop/ledger.py", force=True)
    return Prompt(function, Settings()).batch(0, 1, ["code"]).opening


def test_distant_helpers_and_a_call_site_outrank_the_nearest_text(tmp_path):
    commit(tmp_path, FILES)
    shown = opening(tmp_path)
    wanted = ["def _round_cents", "def tax_of", "def gross_price", "#     def look_up"]
    wanted += ["# prices = [ledger.net_price(row.item) for row in rows]"]
    assert [line for line in wanted if line not in shown] == []
    assert len(shown.encode()) < 2200
    assert opening(tmp_path, "return self.stage30(self.net_price(item), 1)") == shown
    write(tmp_path, {".gitignore": "cart.py\nbase.py"})
    assert not any(line in opening(tmp_path) for line in wanted[3:])


def test_a_module_that_fits_is_shown_as_it_stands(tmp_path):
    text = "import os\nRATE = 2\n\ndef fee(n):\n    'The fee.'"
    commit(tmp_path, {"m.py": text, "n.py": "from m import fee\nx = fee(1)"})
    context = open_function(text, path=tmp_path / "m.py").prompting.context(2000, bool)
    assert context == "import os\nRATE = 2\n\n"
