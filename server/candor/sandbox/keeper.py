"""Run a command on any system, cap its memory, and clean up after it even if Candor is killed.

    keeper.py PARENT_PID PACKAGES FOLDER COMMAND...

It ends the command when the parent is gone, or once the folder holds a file named `stop`.
"""

import os
import shutil
import stat
import subprocess
import sys
from contextlib import suppress

SCRATCH, STOP = "scratch", "stop"
_MOST_MEMORY = 3 << 29
_POLL_SECONDS = 0.02


def remove(path: str) -> None:
    """Whatever modes a candidate gave to its folders."""
    if os.path.islink(path) or not os.path.isdir(path):
        with suppress(OSError):
            os.unlink(path)
        return
    with suppress(OSError, RecursionError):
        os.chmod(path, stat.S_IRWXU)
        for top, folders, _ in os.walk(path):
            for folder in (os.path.join(top, name) for name in folders):
                if not os.path.islink(folder):
                    os.chmod(folder, stat.S_IRWXU)
        shutil.rmtree(path, ignore_errors=True)


def main(parent_id: str, packages: str, folder: str, *command: str) -> None:
    child = subprocess.Popen(command, cwd=os.path.join(folder, SCRATCH))
    sys.path.append(packages)
    import psutil  # After the start, which it would delay.

    family: list[psutil.Process] = []
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1):
            os.dup2(nowhere, stream)
        parent, own = psutil.Process(int(parent_id)), psutil.Process(child.pid)
        while child.poll() is None and not os.path.exists(os.path.join(folder, STOP)):
            family = [own, *own.children(recursive=True)] if sys.platform == "darwin" else [own]
            if not parent.is_running() or parent.status() == psutil.STATUS_ZOMBIE:
                break
            for member in family:
                with suppress(psutil.Error):
                    if member.memory_info().rss > _MOST_MEMORY:
                        member.kill()
            with suppress(subprocess.TimeoutExpired):
                child.wait(_POLL_SECONDS)
    except psutil.Error:
        pass
    finally:
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        child.kill()
        child.wait()
        remove(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
