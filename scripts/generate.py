"""Write the settings reference and the extension's manifest from the one definition."""

import json
import re
import sys
import typing
from dataclasses import Field
from pathlib import Path

from candor.core.settings import PUBLIC_SETTINGS, variable_name

ROOT = Path(__file__).parent.parent
REFERENCE, MANIFEST = ROOT / "docs" / "settings.md", ROOT / "client-vscode" / "package.json"
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}


def editor_name(setting: Field) -> str:
    return "candor." + re.sub(r"_(\w)", lambda letter: letter[1].upper(), setting.name)


def reference() -> str:
    rows = [
        "| Flag | Variable | Editor | `[tool.candor]` | Default | Meaning |",
        "|---|---|---|---|---|---|",
    ]
    for setting in PUBLIC_SETTINGS:
        key = setting.name.replace("_", "-")
        cells = [f"--{key}", variable_name(setting.name), editor_name(setting)]
        cells += [key * setting.metadata["workspace"], json.dumps(setting.default).strip('"')]
        row = " | ".join(f"`{cell}`" if cell else "" for cell in cells)
        rows.append(f"| {row} | {setting.metadata['meaning']} |")
    return re.sub(r"(?m)^\| Flag .*\n(?:\|.*\n)*", "\n".join(rows) + "\n", REFERENCE.read_text())


def manifest() -> str:
    package = json.loads(MANIFEST.read_text())
    configuration = package["contributes"]["configuration"]
    properties = {"candor.path": configuration["properties"]["candor.path"]}
    for order, setting in enumerate(PUBLIC_SETTINGS):
        choices = typing.get_args(setting.type)
        properties[editor_name(setting)] = {
            "type": _TYPES[type(setting.default)],
            **({"enum": choices} if choices else {}),
            "default": setting.default,
            "markdownDescription": setting.metadata["meaning"],
            # A workspace's files cannot set what has the machine's scope.
            "scope": "resource" if setting.metadata["workspace"] else "machine",
            "order": order,
            **{name: setting.metadata[b] for b, name in _BOUNDS.items() if b in setting.metadata},
        }
    configuration["properties"] = properties
    return json.dumps(package, indent=2, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    for path, text in ((REFERENCE, reference()), (MANIFEST, manifest())):
        if "--check" not in sys.argv:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path.relative_to(ROOT)} is out of date. Run: make generate")
