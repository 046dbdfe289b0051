"""Functions that rest on packages, aliases, other files' types and data."""

import json
import os
from contextlib import closing

import pytest

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.core.target import Candidate, Probe
from harness import judge, open_function, review
from repositories import commit

FILES = {
    ".gitignore": "node_modules\nlocal.json\n",
    "package.json": '{"name": "shop", "workspaces": ["parts/*"], "imports": {"#e": "./src/e.ts"}}',
    "tsconfig.json": '{\n// A comment.\n"extends": "./tsconfig.base.json",}',
    "tsconfig.base.json": json.dumps(
        {"compilerOptions": {"paths": {"@/*": ["./src/*"]}, "experimentalDecorators": True}}
    ),
    "parts/tax/package.json": '{"name": "tax", "exports": "./index.ts"}',
    "parts/tax/index.ts": "export const tax: number = 1;",
    "node_modules/old/index.js": "exports[`ol` + `d`] = process.env.NODE_ENV ? 0 : 10;",
    "node_modules/old/package.json": '{"name": "old"}',
    "node_modules/@new/lib/package.json": '{"type": "module", "exports": {"./a": "./b.js"}}',
    "node_modules/@new/lib/b.js": "export default 100;",
    "node_modules/broken/package.json": '{"name": "broken"}',
    "node_modules/broken/index.js": "exports.never = 1; throw new Error('no display');",
    "src/e.ts": "export const e = 1000;",
    "src/rates.json": '{"rate": 10000}',
    "src/rates.txt": "100000",
    "src/local.json": "7",
    "src/legacy.cjs": "module.exports = { legacy: require('old').old * 100000 };",
    "src/kinds.ts": "export enum Kind { Book = 'b', Food = 'f' }",
    "src/types.ts": (
        "import type { Kind } from './kinds';\n"
        "export interface Line<T> { kind: Kind; amount: T; note: string }\n"
        "export default class Cart { constructor(public lines: Omit<Line<number>, 'note'>[]) {} }"
    ),
    "src/index.ts": "export { Line, default as Cart } from './types'; export * from './a';",
    "src/b.ts": "import { one } from '@/a';\nexport const two = () => 2 * one();",
}
ALL_IMPORTS = """\
import { readFileSync } from "fs";
import lib from "@new/lib/a";
import { old } from "old";
import { tax } from "tax";
import { never } from "broken";
import { e } from "#e";
import { two } from "./b";
import "@/index";
import "./looks.css";
import { legacy } from "./legacy.cjs";
import rates from "./rates.json";
const text = (name: string) => Number(readFileSync(new URL(name, import.meta.url), "utf8"));
export const one = () => 1;
class Service { constructor(@((..._: unknown[]) => {}) given: number) {} }
"""


@pytest.fixture
def project(tmp_path):
    commit(tmp_path, FILES)
    (tmp_path / "node_modules/tax").symlink_to("../parts/tax")
    return tmp_path


def test_a_function_runs_with_all_that_it_imports_and_reads(project):
    (file := project / "src/a.ts").write_text(
        f"{ALL_IMPORTS}/** @example f() // => 1111113 */\nexport function f() {{\n"
        "  return two() + tax + old + lib + e + rates.rate + text('rates.txt') + legacy;\n}"
    )
    assert review(file).verdict == "consistent"


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return never;", "broken, which fails to load in the sandbox (Error: no display)"),
        ("try { return text('local.json'); } catch { return 0; }", "to read local.json"),
    ],
)
def test_what_cannot_be_had_is_named_and_refutes_nothing(project, body, said):
    (file := project / "src/a.ts").write_text(
        f"{ALL_IMPORTS}/** @example f() // => 7 */\nexport function f() {{ {body} }}"
    )
    finding = review(file)
    assert (finding.verdict, said in finding.reason) == ("unverified", True)


def test_a_circle_of_imports_is_entered_where_it_can_be(project):
    (project / "src/b.ts").write_text(
        "import { A } from './a';\nexport class B extends A { n = 2 }"
    )
    (file := project / "src/a.ts").write_text(
        "import { B } from './b';\nexport class A {}\n"
        "/** @example f() // => 2 */\nexport const f = () => new B().n;"
    )
    assert review(file).verdict == "consistent"


def test_inputs_are_made_from_imported_types(project):
    text = "import type { Cart } from '@/index';\n/** The books. */\nfunction f(cart: Cart) {}"
    bodies = (f"cart.lines.filter((line) => {one}).length" for one in ("line.kind == 'b'", "line"))
    candidates = [f"function f(cart) {{ return {body}; }}" for body in bodies]
    call = judge(text, candidates, path=project / "src/a.ts").question.probe.source
    assert call.startswith("f(new Cart([{ kind: Kind.Food, amount: ")
    assert "note" not in call


def test_a_result_rests_on_a_module_behind_an_alias(project):
    def dependencies():
        text = "import { e } from '@/e';\nfunction f() {}"
        return open_function(text, path=project / "src/a.ts").bodies.dependencies(None)

    before = dependencies()
    (project / "src/e.ts").write_text("export const e = 2;")
    assert dependencies() - before == {"export const e = 2;"}


def test_a_second_run_starts_with_the_projects_modules_afresh(project):
    (project / "src/e.ts").write_text("export const seen = [];")
    function = open_function(
        "import { seen } from './e';\nfunction f() {}", path=project / "src/a.ts"
    )
    with closing(function.open_sandbox(Settings(), ProgressMonitor())) as opened:
        body = Candidate("return seen.push(1);")
        assert [opened.run(body, [Probe("f()")], strikes=1)[0].value for _ in "12"] == [1, 1]
    assert not any(name.startswith(".candor") for name in os.listdir(project / "src"))
