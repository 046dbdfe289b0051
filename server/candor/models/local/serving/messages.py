"""What passes, pickled, between Candor and the model process. A connection holds one request."""

from dataclasses import dataclass
from pathlib import Path

from candor.core.sampling import Batch, Sample
from candor.core.settings import Settings

# The process says something at least this often, whatever it is doing.
PULSE_SECONDS = 1.0


@dataclass(frozen=True)
class Request:
    name: str
    folder: Path
    settings: Settings
    batch: Batch
    # Nobody waits for it: it loads no model, keeps none loaded, and yields to any other request.
    is_early: bool = False


@dataclass(frozen=True)
class Pulse:
    pass


@dataclass(frozen=True)
class Progress:
    message: str


@dataclass(frozen=True)
class Notice:
    """Unlike progress, it is worth reading later."""

    message: str


@dataclass(frozen=True)
class End:
    failure: str = ""


Reply = Sample | Pulse | Progress | Notice | End
