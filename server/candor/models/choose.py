"""The model that the settings name."""

from candor.core.settings import Settings
from candor.models.base import Model, Relay
from candor.models.replay import ReplayModel


def open_model(settings: Settings, relay: Relay | None = None) -> Model:
    """Cheap: nothing loads or connects until the first draw."""
    if settings.model == "none":
        return ReplayModel([])
    if settings.editor_model:
        from candor.models.editor import EditorModel

        return EditorModel(settings, relay)
    if settings.endpoint:
        from candor.models.remote import RemoteModel

        return RemoteModel(settings)
    from candor.models.local import LocalModel

    return LocalModel(settings)
