"""Which functions CrossHair can explore, and what it needs to load."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from candor.languages.python.syntax.header import Header

_PACKAGES = (
    *("crosshair", "_crosshair_tracers", "z3", "typeshed_client", "importlib_resources"),
    *("typing_inspect", "typing_extensions", "mypy_extensions", "packaging"),
)


def is_explorable(header: Header) -> bool:
    """A proof covers the hinted types, and a counterexample must be a call that can be spelled."""
    is_typed = all(parameter.annotation and not parameter.stars for parameter in header.parameters)
    return is_typed and header.binding in ("function", "static") and not header.is_async


@cache
def lent_packages() -> dict[str, str]:
    specs = filter(None, map(find_spec, _PACKAGES))
    return {spec.name: spec.origin for spec in specs if spec.origin}


def lent_paths() -> list[Path]:
    origins = map(Path, lent_packages().values())
    return [origin.parent if origin.stem == "__init__" else origin for origin in origins]
