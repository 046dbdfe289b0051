"""What passes between Candor and its model process. Each travels pickled, with a job's number."""

from dataclasses import dataclass

from candor.core.errors import ModelError
from candor.core.sampling import Batch, Sample


@dataclass(frozen=True)
class Describe:
    pass


@dataclass(frozen=True)
class Cancel:
    pass


@dataclass(frozen=True)
class Progress:
    message: str


@dataclass(frozen=True)
class Found:
    name: str
    description: str = ""


@dataclass(frozen=True)
class Done:
    pass


# The process exits with this status when it wants a fresh one to take over its requests.
RESTART_STATUS = 75

Request = Batch | Describe
Reply = Sample | Progress | Found | Done | ModelError
