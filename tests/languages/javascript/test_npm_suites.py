"""The project's tests, under the real vitest, jest and `node:test`, as guards."""

import sys
from contextlib import closing
from dataclasses import replace

import pytest
from npm_project import make_project

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Candidate
from candor.experiment.experiment import Experiment
from candor.features.check.selection import Review, check, choose_functions
from candor.languages.choose import language_of
from candor.languages.javascript.suite import project_tests, survey
from candor.models.replay import ReplayModel
from harness import candor, eventually, judge, open_function
from repositories import git

FEE = "return total > 100 ? 0 : 5;"
SHOP = f"""\
/** Large orders ship free. */
function fee(total) {{ {FEE} }}
/** With shipping. */
const bill = (total) => total + fee(total);
/** The hour here. */
function hour(time) {{ return new Date(time).getHours(); }}
module.exports = {{ bill, hour }};
"""
BILLS = """\
describe("bill", () => {
  it("is small", async () => assert.equal(await shop.bill(10), 15));
  it("is large", () => assert.equal(shop.bill(200), 200));
});
"""
TESTS = {"bill": BILLS, "hour": 'it("is in Tokyo", () => assert.equal(shop.hour(0), 9));'}


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


def checked(file, monitor=None, **settings):
    chosen = Settings(model="none", proof_seconds=0, interpreter=sys.executable, **settings)
    items = (Review(f.source, f.target) for _, f in choose_functions({file: None}, print))
    findings = (check(i, chosen, ReplayModel([]), monitor or ProgressMonitor()) for i in items)
    return {finding.function: f"{finding.verdict}. {finding.reason}" for finding in findings}


@pytest.mark.parametrize("runner", ["vitest", "jest", "node"])
def test_a_fault_is_put_down_to_the_function_that_changed(tmp_path, runner):
    file = make_project(tmp_path, runner, SHOP, TESTS)
    file.write_text(file.read_text().replace("0 : 5", "0 : 6"))
    found = checked(file)
    assert found["fee"].startswith("refuted. test/bill.test.js > bill")
    assert "is small fails: " in found["fee"]
    assert found["bill"].startswith("consistent. It passes your test")
    assert "most likely in fee" in found["bill"]
    assert found["hour"].startswith("consistent. It passes your test")
    assert git(tmp_path, "status", "--short").stdout == " M src/shop.js\n"


def test_only_test_files_that_rest_on_a_change_run_again(tmp_path):
    runs = []
    monitor = ProgressMonitor(lambda said: runs.append(said) if "your tests" in said else None)
    chancy = 'it("is by chance", () => assert.fail(`${shop.hour(0)} ${Math.random()}`));'
    file = make_project(tmp_path, "node", SHOP, TESTS | {"hour": chancy})
    first = checked(file, monitor)
    assert (checked(file, monitor), len(runs)) == (first, 1)
    (test := tmp_path / "test/bill.test.js").write_text(test.read_text().replace("15", "16"))
    second = checked(file, monitor)
    assert (second["fee"][:7], second["hour"], len(runs)) == ("refuted", first["hour"], 2)


def test_a_body_that_the_suite_fails_is_not_suggested_however_many_agree(tmp_path, monkeypatch):
    monkeypatch.setattr(project_tests, "_LEAST_SECONDS", 2)
    file = make_project(tmp_path, "node", SHOP.replace(FEE, ""), {"bill": BILLS})
    bodies = ["return 5;", "return 2 + 3;", "while (total > 100); return 5;", FEE]
    candidates = [f"function fee(total) {{ {body} }}" for body in bodies]
    report = judge(file.read_text(), candidates, path=file)
    assert (report.best.body, report.checks.passing) == (FEE, 1)
    assert report.checks.examples_passed == 2
    # Nothing but the tests' own calls says what `total` is.
    assert report.checks.inputs > 4


def test_a_stub_that_runs_as_its_module_loads_is_held_to_the_whole_file(tmp_path):
    source = SHOP.replace(FEE, "throw new Error('TODO');").replace(
        "+ fee(total)", "+ LOW * (total < 99)"
    )
    file = make_project(tmp_path, "node", f"{source}const LOW = fee(1);", {"bill": BILLS})
    candidates = [f"function fee(total) {{ return {n}; }}" for n in ("6", "3 + 3", "5")]
    report = judge(file.read_text(), candidates, path=file)
    assert (report.best.body, report.checks.passing) == ("return 5;", 1)


def test_tests_that_hang_or_lack_something_count_against_nobody(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "PATIENCE_SECONDS", 3)
    monkeypatch.setenv("SHOP_RATE", "1")
    lacking = {
        "hang": "for (;;);",
        "serve": "await new Promise((yes, no) => require('net').createServer()"
        ".on('error', no).listen(0, '127.0.0.1', yes));",
        "variable": "assert.ok(process.env.SHOP_RATE);",
        "ignored": "assert.ok(require('fs').existsSync('local.txt'));",
    }
    tests = {n: f'it("x", async () => {{ shop.bill(1); {code} }});' for n, code in lacking.items()}
    others = {".gitignore": "node_modules\nlocal.txt", "local.txt": ""}
    file = make_project(tmp_path, "node", SHOP, tests | {"works": BILLS}, others)
    assert checked(file)["fee"].startswith("consistent. It passes")
    function = open_function(SHOP, "fee", file, force=True)
    own = function.bodies.as_written()
    with Experiment(function, Settings(), ProgressMonitor(), own=own) as experiment:
        experiment.run_examples()
    said = " ".join(why for _, why in experiment.guards().results[own].unusable)
    for cause in ("it hangs", "start a server", "the variable SHOP_RATE", "read local.txt"):
        assert said.count(cause) == 1


def test_a_suite_that_cannot_start_is_reported_with_its_cause(tmp_path):
    others = {"jest.config.js": "throw new Error('no database');"}
    source = SHOP.replace("/** Large", "/** @example fee(1) // => 5\nLarge")
    file = make_project(tmp_path, "jest", source, TESTS, others)
    done = candor("check", file, "--model", "none", "--all")
    assert (done.returncode, "fee: consistent" in done.stdout) == (0, True)
    assert "jest failed: " in done.stderr
    assert (done.stdout + done.stderr).count("no database") == 1
    done = candor("check", file, "--model", "none", "--sandbox", "portable")
    assert "portable sandbox cannot confine" in done.stderr


def test_the_editor_takes_tests_by_name_while_the_suite_still_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "_EDITORS_PATIENCE", 0)
    file = make_project(tmp_path, "node", SHOP, TESTS)
    written = open_function(SHOP, "bill", file, force=True)
    source = replace(written.source, in_editor=True)

    def tests():
        function = language_of(file).open(source, written.target)
        with closing(function.open_sandbox(Settings(), ProgressMonitor())) as opened:
            probes = opened.tests(None)
            outcomes = opened.run(Candidate("return 15;"), probes, strikes=1)
        return {p.source: o.kind for p, o in zip(probes, outcomes, strict=True)}

    assert tests() == {"test/bill.test.js": "raised", "suite": "raised"}
    assert eventually(lambda: tests().get("test/bill.test.js > bill > is small")) == "returned"
