"""`candor doctor`."""

from rich.console import Console
from rich.text import Text

from candor.core.settings import Settings
from candor.core.watch import Watch
from candor.jobs.doctor import examine


def doctor(settings: Settings) -> int:
    console, status = Console(soft_wrap=True), 0
    for finding in examine(settings, Watch()):
        mark = ("FAIL", "red") if finding.status else ("ok  ", "green")
        console.print(Text.assemble(mark, (f"  {finding.part:<12}", "bold"), finding.detail))
        status = max(status, finding.status)
    return status
