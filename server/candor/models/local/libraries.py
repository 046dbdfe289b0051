"""The libraries that an install may leave out, since only a local model needs them."""

import sys

from candor.core.errors import ModelError

_LIBRARIES = ("torch", "transformers", "safetensors")


def has_pytorch() -> bool:
    """With the libraries that go with it. Imports none of them, and sees a later install."""
    from importlib import metadata  # Slow to import; start-up does without.

    return all(any(metadata.distributions(name=name)) for name in _LIBRARIES)


def require_pytorch() -> None:
    if not has_pytorch():
        raise ModelError(
            "A local model needs PyTorch, and Candor was installed without it. Set endpoint to use "
            f"a server's model, or add it: {sys.executable} -m pip install {' '.join(_LIBRARIES)}. "
            "PyTorch has no build for Intel Macs."
        )
