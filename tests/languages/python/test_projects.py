"""Everyday code: a package with tests, no examples and few hints."""

import venv

import pytest

from candor.core.sampling import Sample
from candor.core.settings import Settings
from candor.core.text import apply_edits
from candor.features.prompts.batches import Prompt
from harness import DOUBLE, define, judge, open_function, sample

CART = """\
from .money import cents


class Cart:
    def __init__(self, prices):
        self.prices = list(prices)

    def total(self, discount):
        pass
"""
CONFTEST = """\
import pathlib, pytest
from shop.cart import Cart

@pytest.fixture
def cart():
    return Cart(map(int, (pathlib.Path(__file__).parent / "prices.txt").read_text().split()))
"""
TESTS = """\
import pathlib, pytest

@pytest.mark.parametrize(("discount", "expected"), [(0, 500), (1, 400)])
def test_total(cart, discount, expected, tmp_path):
    (tmp_path / "x").write_text("")
    pathlib.Path("tests/prices.txt").write_text("3 2")
    assert cart.total(discount) == expected

def test_something_else():
    assert False
"""
RIGHT, WRONG = define(
    "total(self, discount)", "return cents(sum(self.prices) - discount)", "return cents(5)"
)


@pytest.fixture
def project(tmp_path):
    files = {
        "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-n 4 --cov"\n'
        'filterwarnings = ["error"]',
        "src/shop/__init__.py": "",
        "src/shop/money.py": "def cents(n):\n    return 100 * n\n",
        "src/shop/cart.py": CART,
        "tests/conftest.py": CONFTEST,
        "tests/prices.txt": "2 3",
        "tests/test_cart.py": TESTS,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def judge_cart(project, *candidates):
    return judge(CART, candidates, path=project / "src/shop/cart.py")


@pytest.mark.parametrize("is_package", [False, True])
def test_the_projects_tests_are_guards_and_its_files_stay_untouched(project, is_package):
    if is_package:
        (project / "tests/__init__.py").touch()
    before = {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}
    report = judge_cart(project, WRONG, WRONG, RIGHT)
    assert (report.verdict, report.reason) == ("suggest", "It passes your test.")
    assert "discount)" in report.best.body
    assert {path: path.read_bytes() for path in project.rglob("*") if path.is_file()} == before


def test_an_abstention_names_the_failing_test(project):
    reason = judge_cart(project, WRONG).reason
    assert "tests/test_cart.py::test_total" in reason
    assert "500 == 400" in reason


@pytest.mark.parametrize(
    "test",
    [
        "def test_b(cart, missing):\n    assert cart.total(0) == 1",
        "def test_b(cart):\n    cart.total(0)\n    assert len('a') == 2",
        "import absent\ndef test_b(cart):\n    assert cart.total(0) == 1",
        "def test_b(cart):\n    cart.total(0)\n    while True: pass",
    ],
)
def test_a_test_that_fails_for_another_reason_counts_against_nobody(project, test):
    (project / "tests/test_other.py").write_text(test)
    report = judge_cart(project, RIGHT)
    assert report.verdict == "suggest"
    assert [example.text for example, _ in report.unusable] == ["tests/test_other.py::test_b"]


def test_skipped_tests_are_not_mentioned_and_a_shared_cause_is_named_once(project):
    test = "def test_%s(cart%s):\n    assert cart.total(0) == 1\n"
    text = "import pytest\n@pytest.mark.skip\n" + test % ("a", "")
    (project / "tests/test_other.py").write_text(text + test % ("b", ", db") + test % ("c", ", db"))
    report = judge_cart(project, RIGHT)
    assert report.verdict == "suggest"
    assert [why for _, why in report.unusable] == ["there is no fixture 'db' (and 1 more alike)"]


def test_an_inherited_test_is_a_guard(project):
    (project / "tests/test_cart.py").write_text(
        "class Common:\n    def test_total(self, cart):\n        assert cart.total(1) == 400\n"
        "class TestCart(Common): pass\n"
    )
    assert judge_cart(project, WRONG).cause == "example-failed"
    assert judge_cart(project, RIGHT).verdict == "suggest"


def test_a_candidate_that_hangs_fails_the_test(project):
    report = judge_cart(project, *define("total(self, discount)", "while True: pass"), RIGHT)
    assert (report.verdict, report.checks.passing) == ("suggest", 1)


def test_a_tests_calls_become_inputs(tmp_path):
    text = "def kind(code):\n    pass\n"
    (tmp_path / "kinds.py").write_text(text)
    (tmp_path / "test_kinds.py").write_text(
        "from kinds import kind\ndef test_kind():\n    code = 'XQ-' + '77'\n    assert kind(code)\n"
    )
    bodies = [f"return {n} if code == 'XQ-77' else len(code)" for n in (1, 2)]
    report = judge(text, define("kind(code)", *bodies), path=tmp_path / "kinds.py")
    assert report.question.call == "kind('XQ-77')"


def test_the_prompt_carries_the_tests_and_the_class(project):
    function = open_function(CART, path=project / "src/shop/cart.py")
    opening = Prompt(function, Settings()).batch(0, 1, ["code"]).opening
    assert "assert cart.total(discount) == expected" in opening
    assert "self.prices = list(prices)" in opening


def test_valid_inputs_are_found_by_trying():
    text = """
class Version:
    def __init__(self, spelled):
        self.major, self.minor, self.patch = map(int, spelled.split("."))
    def is_in(self, table): ...
OLD = Version("0.9.1")
"""
    bodies = ["return table.get('a', 0) + self.major", "return table.get('a', 0) + self.minor"]
    assert judge(text, define("is_in(self, table)", *bodies)).verdict == "ask"


def test_too_little_intent_asks_for_a_sentence_before_any_sampling():
    report = sample("def process(x):\n    pass\n", [Sample("code", 0, "def process(x): return x")])
    assert (report.cause, report.samples) == ("no-intent", ())


def test_an_abstention_for_lack_of_evidence_offers_a_call_that_settles_it():
    text, candidates = "def double(n: int) -> int: ...\n", define("double(n)", "return 2 * n")
    report = judge(text, candidates)
    assert (report.verdict, report.question.call in report.remedy) == ("abstain", True)
    result = str(eval(report.question.call, {"double": lambda n: 2 * n}))
    answered = apply_edits(
        text, open_function(text).answers.add_result(report.question.probe, result)
    )
    assert judge(answered, candidates).verdict == "suggest"


@pytest.mark.parametrize("by_hook", [False, True])
def test_another_project_that_is_installed_as_editable_can_be_imported(tmp_path, by_hook):
    venv.create(tmp_path / "env", symlinks=True)
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    package = tmp_path / "other" / "src" / "units"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("from .sizes import PAIR")
    (package / "sizes.py").write_text("PAIR = 2")
    if by_hook:
        mapping = f"MAPPING: dict[str, str] = { {'units': str(package)} }\n"
        (site / "__editable___units_1_finder.py").write_text(mapping)
    else:
        (site / "units.pth").write_text(f"{package.parent}\n")
    text, candidates = "import units\n" + DOUBLE, define("double(n)", "return units.PAIR * n")
    assert judge(text, candidates, interpreter=str(tmp_path / "env")).verdict == "suggest"


def test_a_test_that_is_changed_or_deleted_is_seen_at_once(project):
    tests = project / "tests/test_cart.py"
    assert judge_cart(project, WRONG).cause == "example-failed"
    tests.write_text("def test_nothing(): pass")
    assert judge_cart(project, WRONG).checks.examples == 0
    tests.write_text(TESTS)
    assert judge_cart(project, WRONG).cause == "example-failed"
    tests.unlink()
    assert judge_cart(project, WRONG).checks.examples == 0
