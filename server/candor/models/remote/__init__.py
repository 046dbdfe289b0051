"""A model behind a server that speaks OpenAI's chat protocol."""

from candor.models.remote.model import RemoteModel

__all__ = ["RemoteModel"]
