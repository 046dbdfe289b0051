"""The model that the settings name."""

from candor.core.settings import Settings
from candor.models.base import Model
from candor.models.replay import ReplayModel


def open_model(settings: Settings) -> Model:
    """Cheap: nothing loads or connects until the first draw."""
    if settings.model == "none":
        return ReplayModel([])
    if settings.endpoint:
        from candor.models.remote import RemoteModel

        return RemoteModel(settings)
    from candor.models.local import LocalModel

    return LocalModel(settings)
