"""The model that runs on this machine. Only its own process imports torch."""

from candor.models.local.model import LocalModel
from candor.models.local.source import cached_model

__all__ = ["LocalModel", "cached_model"]
