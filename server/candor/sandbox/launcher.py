"""Start a command confined, and end all that it started once the lifeline closes.

Run as a script, with only the standard library:

    launcher.py LIFELINE_FD FOLDER FILTER_HEX READABLE... -- COMMAND...

A READABLE that ends in a slash is a folder that may only be listed.

This process stays outside the confinement, so it can clean up even if Candor is killed.
"""

import ctypes
import os
import select
import struct
import sys

_REMOVE = ["/bin/sh", "-c", 'chmod -R u+rwx -- "$@"; rm -rf -- "$@"', "sh"]

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_REMOVE_AND_MAKE = 1 << 4 | 1 << 5 | 1 << 7 | 1 << 8
_REFER, _TRUNCATE = 1 << 13, 1 << 14
# How many file rights each Landlock version knows; later ones know at least 16.
_RIGHTS_KNOWN = {1: 13, 2: 14, 3: 15, 4: 15}
_SIGKILL = 9

_libc = ctypes.CDLL(None, use_errno=True)


def _checked(what: str, result: int) -> int:
    if result < 0:
        raise OSError(f"{what} is not available ({os.strerror(ctypes.get_errno())})")
    return result


def _prctl(option: int, first: int, second: bytes | None = None) -> None:
    zero = ctypes.c_ulong(0)
    _checked("seccomp", _libc.prctl(option, ctypes.c_ulong(first), second, zero, zero))


def _limit_resources(program: str) -> None:
    import resource

    limits = {
        resource.RLIMIT_DATA: 1 << 30,
        # V8 reserves addresses that it never fills.
        resource.RLIMIT_AS: (256 if os.path.basename(program) == "deno" else 8) << 30,
        resource.RLIMIT_FSIZE: 16 << 20,
        resource.RLIMIT_NOFILE: 256,
        resource.RLIMIT_CPU: 120,
        resource.RLIMIT_CORE: 0,
    }
    for kind, wanted in limits.items():
        present = resource.getrlimit(kind)[1]
        limit = wanted if present == resource.RLIM_INFINITY else min(wanted, present)
        resource.setrlimit(kind, (limit, limit))


def _drop_capabilities() -> None:
    """Root keeps only the right to read other users' files, which Landlock still narrows."""
    kept = 1 << 2 if os.geteuid() == 0 else 0
    header = ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0))
    if _libc.capset(header, struct.pack("6I", kept, kept, 0, 0, 0, 0)) < 0:
        _checked("capset", _libc.capset(header, bytes(24)))


def _restrict_files(readable: list[str], scratch: str) -> None:
    version = _checked("Landlock", _libc.syscall(444, None, ctypes.c_size_t(0), 1))
    known = (1 << _RIGHTS_KNOWN.get(version, 16)) - 1
    ruleset = _checked(
        "Landlock", _libc.syscall(444, struct.pack("Q", known), ctypes.c_size_t(8), 0)
    )
    rules = {path: _EXECUTE | _READ_FILE | _READ_DIR * os.path.isdir(path) for path in readable}
    rules |= {path: _READ_DIR for path in readable if path.endswith("/")}
    rules[os.devnull] = _READ_FILE | _WRITE_FILE | _TRUNCATE
    rules[scratch] = _READ_FILE | _READ_DIR | _WRITE_FILE | _REMOVE_AND_MAKE | _REFER | _TRUNCATE
    for path, rights in rules.items():
        handle = os.open(path, os.O_PATH)
        rule = struct.pack("=Qi", rights & known, handle)
        _checked("Landlock", _libc.syscall(445, ruleset, 1, rule, 0))
        os.close(handle)
    _checked("Landlock", _libc.syscall(446, ruleset, 0))
    os.close(ruleset)


def _run_confined(scratch: str, program: bytes, readable: list[str], command: list[str]) -> None:
    os.setpgid(0, 0)
    os.chdir(scratch)
    _limit_resources(command[0])
    _prctl(38, 1)  # PR_SET_NO_NEW_PRIVS
    _drop_capabilities()
    _prctl(1, _SIGKILL)  # PR_SET_PDEATHSIG
    _restrict_files(readable, scratch)
    instructions = ctypes.create_string_buffer(program)
    _prctl(22, 2, struct.pack("HP", len(program) // 8, ctypes.addressof(instructions)))
    os.execv(command[0], command)


def _supervise(child: int, lifeline: int) -> None:
    waiting = select.poll()
    waiting.register(lifeline, select.POLLIN)
    # Builds of Python against an old kernel, such as conda-forge's, lack os.pidfd_open.
    waiting.register(_checked("pidfd_open", _libc.syscall(434, child, 0)), select.POLLIN)
    waiting.poll()
    os.kill(child, _SIGKILL)
    try:
        os.killpg(child, _SIGKILL)
        while True:
            os.wait()
    except ProcessLookupError, ChildProcessError:
        pass


def main(lifeline: str, folder: str, program: str, *rest: str) -> None:
    split = rest.index("--")
    _prctl(36, 1)  # PR_SET_CHILD_SUBREAPER: orphans come to us, so we can wait for them.
    child = os.fork()
    if child == 0:
        os.close(int(lifeline))
        readable, command = list(rest[:split]), list(rest[split + 1 :])
        try:
            _run_confined(
                os.path.join(folder, "scratch"), bytes.fromhex(program), readable, command
            )
        except OSError as error:
            print(error, file=sys.stderr, flush=True)
        os._exit(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):
        os.dup2(nowhere, stream)
    _supervise(child, int(lifeline))
    os.execv(_REMOVE[0], [*_REMOVE, folder])


if __name__ == "__main__":
    main(*sys.argv[1:])
