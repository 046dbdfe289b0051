"""A small project with a suite, for each of the test runners that Candor's own package installs."""

import json
from pathlib import Path

from repositories import commit

PACKAGES = Path(__file__).parents[3] / "node_modules"
SCRIPTS = {
    "vitest": "tsc && npm run unit",
    "jest": "TZ=Asia/Tokyo jest --coverage",
    "node": "TZ=Asia/Tokyo node --test --test-reporter spec test/*.js",
}
OPENINGS = {
    "vitest": 'import { describe, it } from "vitest"; import assert from "node:assert";',
    "jest": 'const assert = require("node:assert");',
    "node": 'const { describe, it } = require("node:test"), assert = require("node:assert");',
}


def make_project(root, runner, source, tests, others=frozendict()):
    """`source` becomes `src/shop.js`, whose exports the `tests` have as `shop`."""
    scripts = {"test": SCRIPTS[runner], "unit": "cross-env TZ=Asia/Tokyo vitest watch"}
    if runner == "vitest":
        source = source.replace("module.exports =", "export")
        taking = 'import * as shop from "@/shop";'
        config = "export default { resolve: { alias: { '@': import.meta.dirname + '/src' } } };"
        others = {"vitest.config.mjs": config, **others}
    else:
        taking = 'const shop = require("../src/shop");'
    files = {f"test/{n}.test.js": f"{OPENINGS[runner]}\n{taking}\n{t}" for n, t in tests.items()}
    files |= {"package.json": json.dumps({"scripts": scripts}), "src/shop.js": source}
    commit(root, {".gitignore": "node_modules\n", **files, **others})
    if runner != "node":
        (root / "node_modules").symlink_to(PACKAGES)
    return root / "src/shop.js"
