"""Seccomp filters, as classic BPF. What is not listed is refused."""

import errno
import platform
import struct

from candor.core.errors import CannotRunError

# The kernel's audit number for each machine, and its column in the tables below.
_MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}

# fmt: off
_ALLOWED: dict[str, tuple[int, int | None]] = {
    # Files: Landlock decides which.
    "read": (0, 63), "write": (1, 64), "readv": (19, 65), "writev": (20, 66),
    "pread64": (17, 67), "pwrite64": (18, 68), "creat": (85, None), "close": (3, 57),
    "close_range": (436, 436), "lseek": (8, 62), "stat": (4, None), "fstat": (5, 80),
    "lstat": (6, None), "newfstatat": (262, 79), "statx": (332, 291), "statfs": (137, 43),
    "fstatfs": (138, 44), "access": (21, None), "faccessat": (269, 48), "faccessat2": (439, 439),
    "readlink": (89, None), "readlinkat": (267, 78), "getdents64": (217, 61), "getcwd": (79, 17),
    "chdir": (80, 49), "fchdir": (81, 50), "mkdir": (83, None), "mkdirat": (258, 34),
    "rmdir": (84, None), "unlink": (87, None), "unlinkat": (263, 35), "rename": (82, None),
    "renameat": (264, 38), "renameat2": (316, 276), "ftruncate": (77, 46), "fsync": (74, 82),
    "fdatasync": (75, 83), "umask": (95, 166), "dup": (32, 23), "dup2": (33, None),
    "dup3": (292, 24), "pipe": (22, None), "pipe2": (293, 59), "sendfile": (40, 71),
    # Memory.
    "mmap": (9, 222), "munmap": (11, 215), "mremap": (25, 216), "mprotect": (10, 226),
    "madvise": (28, 233), "msync": (26, 227), "mbind": (237, 235), "brk": (12, 214),
    # Waiting, and the socket pair that asyncio wakes itself with.
    "poll": (7, None), "ppoll": (271, 73), "select": (23, None), "pselect6": (270, 72),
    "epoll_create1": (291, 20), "epoll_ctl": (233, 21), "epoll_wait": (232, None),
    "epoll_pwait": (281, 22), "eventfd2": (290, 19), "sendto": (44, 206), "recvfrom": (45, 207),
    "getsockname": (51, 204), "getsockopt": (55, 209), "shutdown": (48, 210),
    # Node.js reads the pair to a worker with it.
    "recvmsg": (47, 212),
    # Its own signals and clocks.
    "rt_sigaction": (13, 134), "rt_sigprocmask": (14, 135), "rt_sigreturn": (15, 139),
    "rt_sigsuspend": (130, 133), "sigaltstack": (131, 132), "restart_syscall": (219, 128),
    "pause": (34, None), "alarm": (37, None), "getitimer": (36, 102), "setitimer": (38, 103),
    "nanosleep": (35, 101), "clock_nanosleep": (230, 115), "clock_gettime": (228, 113),
    "clock_getres": (229, 114), "gettimeofday": (96, 169), "time": (201, None),
    "times": (100, 153),
    # Its own process and threads.
    "getrusage": (98, 165), "getrlimit": (97, 163), "getpid": (39, 172), "getppid": (110, 173),
    "gettid": (186, 178), "getuid": (102, 174), "geteuid": (107, 175), "getgid": (104, 176),
    "getegid": (108, 177), "getgroups": (115, 158), "uname": (63, 160), "sysinfo": (99, 179),
    "getrandom": (318, 278), "getcpu": (309, 168), "sched_yield": (24, 124),
    "sched_getaffinity": (204, 123), "futex": (202, 98), "rseq": (334, 293),
    "membarrier": (324, 283), "set_tid_address": (218, 96), "set_robust_list": (273, 99),
    "arch_prctl": (158, None), "wait4": (61, 260), "waitid": (247, 95), "exit": (60, 93),
    "exit_group": (231, 94), "fork": (57, None), "vfork": (58, None), "execve": (59, 221),
}
_CONDITIONAL: dict[str, tuple[int, int | None]] = {
    "open": (2, None), "openat": (257, 56), "clone": (56, 220), "clone3": (435, 435),
    "ioctl": (16, 29), "fcntl": (72, 25), "prctl": (157, 167), "prlimit64": (302, 261),
    "socketpair": (53, 199),
}
# fmt: on

_LOAD, _AND, _IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_ALLOW, _KILL, _ERRNO = 0x7FFF0000, 0x80000000, 0x00050000
_DENY = _ERRNO | errno.EPERM
_ALL_BITS = 0xFFFFFFFF
_CLONE_THREAD, _CLONE_PARENT_OR_NAMESPACES = 0x00010000, 0x7E028000
_O_TRUNC = 0o1000

_Instruction = tuple[int, int, int, int]


def worker_filter() -> bytes:
    """For a whole worker: no sockets, signals, tracing, namespaces or changes of file mode."""
    # Before its third version Landlock lets a read-only open truncate a file.
    safe_flags = [0, 1, 2, _O_TRUNC | 1, _O_TRUNC | 2]
    rules = {name: [_return(_ALLOW)] for name in _ALLOWED} | {
        "open": _only_if(1, safe_flags, mask=_O_TRUNC | 3),
        "openat": _only_if(2, safe_flags, mask=_O_TRUNC | 3),
        "clone": _only_if(0, [0], mask=_CLONE_PARENT_OR_NAMESPACES),
        # Its flags are out of a filter's sight; libc falls back to clone on ENOSYS.
        "clone3": [_return(_ERRNO | errno.ENOSYS)],
        # TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX.
        "ioctl": _only_if(1, [0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451]),
        # Duplicates, flags and locks. F_SETOWN would aim SIGIO at another process.
        "fcntl": _only_if(1, [0, 1, 2, 3, 4, 5, 6, 7, 1030]),
        # PR_SET_PDEATHSIG, PR_SET_SECCOMP.
        "prctl": _only_if(0, [1, 22]),
        "prlimit64": _only_if(0, [0]),
        # A datagram pair could still address other sockets.
        "socketpair": _only_if(1, [1], mask=0xF),
    }
    return _assemble(rules, otherwise=_DENY)


def filter_for(confinement: str) -> str:
    """Stacked on the worker's for each candidate: threads, but no other processes."""
    rules = {name: [_return(_DENY)] for name in ("fork", "vfork", "execve", "prctl")}
    rules["clone"] = _only_if(0, [_CLONE_THREAD], mask=_CLONE_THREAD)
    return _assemble(rules, otherwise=_ALLOW).hex() if confinement == "landlock" else ""


def _return(action: int) -> _Instruction:
    return (_RETURN, 0, 0, action)


def _only_if(argument: int, values: list[int], mask: int = _ALL_BITS) -> list[_Instruction]:
    tests = [(_IF_EQUAL, len(values) - at, 0, value) for at, value in enumerate(values)]
    load = [(_LOAD, 0, 0, 16 + 8 * argument), (_AND, 0, 0, mask)]
    return [*load, *tests, _return(_DENY), _return(_ALLOW)]


def _assemble(rules: dict[str, list[_Instruction]], otherwise: int) -> bytes:
    if platform.machine() not in _MACHINES:
        raise CannotRunError(f"there is no sandbox for {platform.machine()} processors")
    architecture, column = _MACHINES[platform.machine()]
    program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), _return(_KILL), (_LOAD, 0, 0, 0)]
    for name, rule in rules.items():
        number = (_ALLOWED.get(name) or _CONDITIONAL[name])[column]
        if number is not None:
            program += [(_IF_EQUAL, 0, len(rule), number), *rule]
    program.append(_return(otherwise))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
