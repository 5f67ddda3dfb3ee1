"""Limits, and Landlock and seccomp or Seatbelt. A worker applies them before it loads any code."""

import ctypes
import errno
import os
import resource
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from opwright.sandbox.channel import Confine
from opwright.sandbox.child import seatbelt

# shared libraries and time zones, which Python and its packages open after start-up
_SYSTEM_READABLE = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/nix/store"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types", "/usr/share/zoneinfo"),
    "/dev/urandom",
)

# a list of what is allowed, so that a call the kernel gains later is refused. chmod, chown, utime,
# xattr and truncate are left out on purpose: Landlock does not cover them on every kernel
_SYSCALLS = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 close lseek _llseek
    dup dup2 dup3 pipe pipe2 eventfd2 fsync fdatasync ftruncate sendfile fadvise64
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat
    rename renameat renameat2 umask
    brk mmap mremap munmap mprotect madvise msync mbind get_mempolicy membarrier
    futex futex_waitv set_robust_list set_tid_address rseq sched_yield sched_getaffinity getcpu
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigtimedwait rt_sigsuspend sigaltstack pause
    alarm setitimer getitimer restart_syscall exit exit_group
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
    sendto recvfrom getsockname
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage
    getpid gettid getppid getuid geteuid getgid getegid getrlimit uname sysinfo getrandom
"""
_CLONE_THREAD = 0x10000
_PR_SET_PDEATHSIG, _PR_SET_NAME = 1, 15
_AF_UNIX, _SOCK_STREAM = 1, 1


def confine(settings: Confine, parent: int) -> str:
    """Apply all that this system offers. Returns why the kernel's part is missing, or ''."""
    os.environ.clear()
    # unseen by `os.environ`. without them numpy starts a thread per core and runs out of memory
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.putenv(name, "1")
    # or DuckDB keeps the addresses that it has freed, and reaches the limit at half its memory
    os.putenv("DUCKDB_JE_MALLOC_CONF", "retain:false")
    tempfile.tempdir = str(Path.cwd())
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    if os.getppid() != parent:
        os._exit(1)
    _set_limits(settings)
    if not settings.kernel:
        return "it was switched off"
    if sys.platform not in _SYSTEMS:
        return f"{sys.platform} has neither Landlock nor Seatbelt"
    system_readable, restrict = _SYSTEMS[sys.platform]
    libraries = _library_paths(system_readable)
    problem = restrict([*libraries, *map(Path, settings.readable)])
    return problem or _exposure(settings.private, libraries)


def _restrict_on_linux(readable: list[Path]) -> str:
    try:
        # imported first, since it runs ldconfig to find its library
        import pyseccomp  # noqa: F401
    except (ImportError, RuntimeError, OSError) as error:
        return f"libseccomp is missing: install it, libseccomp2 on Debian ({error})"
    # Landlock and seccomp bind this thread and those that it starts, but none that runs already
    threads = _thread_count()
    try:
        _restrict_files(readable)
        _restrict_syscalls()
    except (ImportError, OSError) as error:
        return f"the kernel refused Landlock or seccomp ({getattr(error, 'strerror', error)})"
    except ValueError:
        # `landlock` words a refusal from the kernel's version, and cannot parse one like 6.1.85+
        return "the kernel refused Landlock"
    if threads > 1:
        return "a package starts a thread in every forked process (see its .pth file); remove it"
    return ""


_SYSTEMS = {
    "linux": (_SYSTEM_READABLE, _restrict_on_linux),
    "darwin": (seatbelt.SYSTEM_READABLE, seatbelt.restrict),
}


def _thread_count() -> int:
    try:
        return len(list(Path("/proc/self/task").iterdir()))
    except OSError:
        return threading.active_count()


def _set_limits(settings: Confine) -> None:
    limits = {
        resource.RLIMIT_DATA: settings.memory_bytes,
        resource.RLIMIT_AS: settings.memory_bytes + settings.spare_bytes,
        resource.RLIMIT_FSIZE: settings.file_bytes,
        resource.RLIMIT_CPU: settings.cpu_seconds,
        resource.RLIMIT_NOFILE: 256,
        resource.RLIMIT_CORE: 0,
    }
    for name, value in limits.items():
        # macOS rejects those on memory, and a limit that is lower already cannot be raised
        with suppress(ValueError, OSError):
            if value is not None:
                # the soft CPU limit comes first, so that the signal tells the cause
                hard = value + 1 if name == resource.RLIMIT_CPU else value
                resource.setrlimit(name, (value, hard))


def _library_paths(system: tuple[str, ...]) -> list[Path]:
    """What every operator may read."""
    package = str(Path(__file__).parents[2])
    # conda keeps Python's own shared libraries in its prefix
    python = (*sys.path, package, f"{sys.base_prefix}/lib", f"{sys.base_prefix}/share/zoneinfo")
    return [Path(path).resolve() for path in (*python, *system)]


def _exposure(private: list[str], libraries: list[Path]) -> str:
    """As when packages were installed into the project itself, with `pip install --target .`."""
    for folder in private:
        for library in libraries:
            if Path(folder).is_relative_to(library):
                return (
                    f"operators must be able to read {library}, and so could read your files in "
                    f"{folder}; keep those and installed packages in separate folders"
                )
    return ""


def _restrict_files(readable: list[Path]) -> None:
    from landlock import FSAccess, Ruleset

    rules = Ruleset()
    for path in readable:
        if os.access(path, os.R_OK):
            access = FSAccess.READ_FILE | FSAccess.READ_DIR if path.is_dir() else FSAccess.READ_FILE
            rules.allow(path, rules=access)
    special = FSAccess.EXECUTE | FSAccess.MAKE_CHAR | FSAccess.MAKE_BLOCK | FSAccess.MAKE_SOCK
    rules.allow(Path.cwd(), rules=FSAccess.all() & ~special)
    rules.allow(os.devnull, rules=FSAccess.READ_FILE | FSAccess.WRITE_FILE)
    rules.apply()


def _restrict_syscalls() -> None:
    import fcntl
    import termios

    import pyseccomp
    from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg

    rules = pyseccomp.SyscallFilter(ERRNO(errno.EPERM))

    def allow(name: str, *conditions: object, action: int = ALLOW) -> None:
        # a name that this architecture or this libseccomp lacks simply stays refused
        with suppress(OSError):
            rules.add_rule(action, name, *conditions)

    for name in _SYSCALLS.split():
        allow(name)
    for name, flags in (("open", 1), ("openat", 2)):
        # before Linux 6.2, Landlock lets O_RDONLY | O_TRUNC empty a file that is only readable
        allow(name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            allow(name, Arg(flags, MASKED_EQ, os.O_WRONLY | os.O_RDWR, mode))
    # threads but no processes. clone3 hides its flags from seccomp; ENOSYS makes libc use clone
    allow("clone", Arg(0, MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    allow("clone3", action=ERRNO(errno.ENOSYS))
    for name in ("kill", "tgkill"):
        allow(name, Arg(0, EQ, os.getpid()))
    allow("prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0))
    allow("prctl", Arg(0, EQ, _PR_SET_NAME))
    # asyncio needs a connected pair, which leads nowhere
    allow("socketpair", Arg(0, EQ, _AF_UNIX), Arg(1, MASKED_EQ, 0xF, _SOCK_STREAM))
    # no F_SETOWN and no FIOSETOWN, which would signal another process
    for name in "DUPFD DUPFD_CLOEXEC GETFD SETFD GETFL SETFL GETLK SETLK SETLKW".split():  # noqa: SIM905
        allow("fcntl", Arg(1, EQ, getattr(fcntl, f"F_{name}")))
    for name in ("FIOCLEX", "FIONCLEX", "FIONBIO", "FIONREAD", "TCGETS", "TIOCGWINSZ"):
        allow("ioctl", Arg(1, EQ, getattr(termios, name)))
    rules.load()
