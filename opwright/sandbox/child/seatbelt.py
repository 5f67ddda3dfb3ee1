"""macOS's sandbox. It binds the whole process, and cannot be left. No Mac has run this yet."""

import ctypes
import os
from pathlib import Path

_LIBRARY = "/usr/lib/libsandbox.1.dylib"
# system and Homebrew libraries and time zones, which Python and its packages open after start-up
SYSTEM_READABLE = (
    *("/usr/lib", "/System/Library", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple"),
    *("/opt/homebrew/Cellar", "/usr/local/Cellar", "/opt/local/lib", "/nix/store"),
    *(
        "/usr/share/zoneinfo",
        "/usr/share/icu",
        "/private/var/db/timezone",
        "/private/etc/localtime",
    ),
    *("/private/etc/apache2/mime.types", "/dev/urandom", "/dev/random"),
)
# so no network, no new process, no service of the system's, and no other process's environment
_RULES = """(version 1)
(deny default)
(allow file-read-metadata)
(allow signal (target self))
(allow process-info* (target self))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.os") (sysctl-name "kern.version") (sysctl-name "kern.hostname")
  (sysctl-name "kern.maxfilesperproc") (sysctl-name "kern.usrstack64"))
(allow file-read* file-write-data (literal "/dev/null"))
(allow file-read* file-write* (subpath (param "SCRATCH")))
"""


def profile(readable: list[Path], scratch: Path) -> tuple[str, dict[str, Path]]:
    """The rules and their parameters. A path is never part of the text, so none needs quoting."""
    # the kernel compares real paths, and /tmp, /var and /etc are all links
    paths = {f"READABLE_{place}": path.resolve() for place, path in enumerate(readable)}
    lines = [f'(allow file-read* file-map-executable (subpath (param "{name}")))' for name in paths]
    return _RULES + "\n".join(lines), paths | {"SCRATCH": scratch.resolve()}


def restrict(readable: list[Path]) -> str:
    """Returns why it failed, or nothing."""
    rules, parameters = profile(readable, Path.cwd())
    words = [os.fsencode(word) for pair in parameters.items() for word in pair]
    error = ctypes.c_char_p()
    try:
        start = ctypes.CDLL(_LIBRARY).sandbox_init_with_parameters
    except (OSError, AttributeError) as missing:
        return f"Seatbelt is missing ({missing})"
    listed = (ctypes.c_char_p * (len(words) + 1))(*words, None)
    if start(rules.encode(), ctypes.c_uint64(0), listed, ctypes.byref(error)):
        return f"macOS refused Seatbelt ({(error.value or b'').decode(errors='replace')})"
    return ""
