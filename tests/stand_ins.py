"""Empty packages and models, in place of downloads that take gigabytes."""

import zipfile
from pathlib import Path

LEFT_OUT = ("torch", "transformers", "safetensors")
CPU_TORCH = "2.16.0+cpu"


def empty_wheel(folder: Path, name: str, version: str, *metadata: str) -> Path:
    path = folder / f"{name}-{version}-py3-none-any.whl"
    files = {
        "METADATA": ["Metadata-Version: 2.4", f"Name: {name}", f"Version: {version}", *metadata],
        "WHEEL": ["Wheel-Version: 1.0", "Root-Is-Purelib: true", "Tag: py3-none-any"],
        "RECORD": [],
    }
    with zipfile.ZipFile(path, "w") as wheel:
        for file, lines in files.items():
            wheel.writestr(f"{name}-{version}.dist-info/{file}", "\n".join(lines))
    return path


def empty_model(parent: Path) -> str:
    """A folder that needs no download, and cannot be loaded."""
    (folder := parent / "model").mkdir()
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (folder / name).write_text("{}")
    return str(folder)


def installed(environment: Path) -> dict[str, str]:
    """Each package's version."""
    records = environment.glob("lib/*/site-packages/*.dist-info")
    return dict(record.stem.split("-") for record in records)
