"""`candor doctor`."""

from rich.console import Console
from rich.text import Text

from candor.core.progress import ProgressMonitor
from candor.core.settings import Settings
from candor.features.doctor import examine


def doctor(settings: Settings) -> int:
    console, status = Console(soft_wrap=True), 0
    for diagnosis in examine(settings, ProgressMonitor()):
        mark = ("FAIL", "red") if diagnosis.status else ("ok  ", "green")
        console.print(Text.assemble(mark, (f"  {diagnosis.part:<12}", "bold"), diagnosis.detail))
        status = max(status, diagnosis.status)
    return status
