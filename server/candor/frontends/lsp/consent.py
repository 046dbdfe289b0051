"""An editor that can ask the user does so before anything is downloaded for a local model."""

from contextlib import suppress

from pygls.exceptions import JsonRpcException

from candor.core.errors import CancelledError, ModelError
from candor.core.settings import Settings
from candor.frontends.lsp.client import Client


async def agreed_settings(client: Client, uri: str) -> Settings:
    settings = await client.settings(uri)
    if not client.is_rich or not _is_local(settings):
        return settings
    from candor.models.local import cached_model

    if not cached_model(settings):
        if not await client.ask("chooseModel", model=settings.model):
            raise CancelledError
        settings = await client.settings(uri)
    if _is_local(settings) and not _has_pytorch():
        # If it is still missing afterwards, the model says what to do.
        with suppress(JsonRpcException):
            await client.ask("installPyTorch")
    return settings


def _has_pytorch() -> bool:
    from candor.models.local.serving.address import library_versions

    try:
        library_versions()
    except ModelError:
        return False
    return True


def _is_local(settings: Settings) -> bool:
    return not settings.is_remote and settings.model != "none"
