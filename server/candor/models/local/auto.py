"""The models that `auto` chooses among, and what the user is told of its choice."""

from contextlib import suppress
from dataclasses import dataclass

import psutil
from platformdirs import user_state_path

from candor.models.local.memory import free_memory, held_memory, needed_memory, usual_bytes_each
from candor.models.local.serving.address import running
from candor.models.local.wording import gigabytes


@dataclass(frozen=True)
class Known:
    name: str
    parameters: float

    @property
    def memory(self) -> float:
        return needed_memory(self.parameters, usual_bytes_each())

    @property
    def download(self) -> float:
        return 2 * self.parameters


# Each has been measured on its real weights. The best comes first.
AUTO = BEST, SMALLEST = (
    Known("HuggingFaceTB/SmolLM3-3B", 3.08e9),
    Known("HuggingFaceTB/SmolLM2-1.7B-Instruct", 1.71e9),
)


def memory_for_a_model() -> int:
    """A model that is loaded already would make way, or be the one."""
    free = free_memory()
    for process in running().values():
        with suppress(psutil.Error):
            free += held_memory(process)
    return free


def fitting() -> list[str]:
    free = memory_for_a_model()
    return [model.name for model in AUTO if model.memory <= free]


def reason(name: str, is_on_disk: bool) -> str:
    """Why `auto` took the model."""
    if name == BEST.name:
        return "it is the best that Candor has been measured with"
    if BEST.memory > (free := memory_for_a_model()):
        return (
            f"the better {BEST.name} needs {gigabytes(BEST.memory)} of memory, and "
            f"{gigabytes(free)} is free"
        )
    if not is_on_disk:
        return f"the hub will not serve the better {BEST.name}"
    return (
        f"it is on this machine. {BEST.name} is right more often: set model to that, and it "
        f"downloads {gigabytes(BEST.download)}"
    )


def is_first_mention() -> bool:
    """True once for each user. Where that cannot be noted, never."""
    marker = user_state_path("candor") / f"told-of-{BEST.name.rpartition('/')[2]}"
    with suppress(OSError):
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch(exist_ok=False)
        return True
    return False
