"""macOS lets a process open 256 files, and each worker and each model call needs some."""

import resource
from contextlib import suppress

# OPEN_MAX on macOS, which refuses more even where the hard limit has no end
_WANTED = 10240


def allow_many_open_files() -> int:
    """Raises this process's limit as far as it may, and returns it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= _WANTED:
        return _WANTED
    wanted = _WANTED if hard == resource.RLIM_INFINITY else min(hard, _WANTED)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        return wanted
    return soft
