"""Which files a seed may name. Anyone who reaches a DataGenFlow server can send it a seed."""

import os
import sys
from collections.abc import Callable
from contextvars import ContextVar
from itertools import count
from pathlib import Path

from opwright.data.readers import list_files
from opwright.errors import InputError

DATA_DIR = "OPWRIGHT_DATA_DIR"

# set by `opwright run`, where the seeds are the user's own
own_seeds: ContextVar[bool] = ContextVar("own_seeds", default=False)


def seed_path(field: str, value: object) -> Path:
    if not isinstance(value, str) or "\0" in value:
        raise InputError(f"{field} must be a path, given as text.")
    if own_seeds.get():
        return Path(value)
    root = _data_dir(field)
    try:
        path = (root / value).resolve()
        path.exists()
    except (OSError, RuntimeError, UnicodeError):
        raise InputError(f"{field} is too long, unreadable or a loop of links. Mend it.") from None
    if not path.is_relative_to(root):
        raise _outside(field)
    return path


def seed_input(field: str, value: object) -> Path:
    """A path to read. In a folder or behind a pattern, each file may be a link of its own."""
    path = seed_path(field, value)
    if not own_seeds.get() and not path.is_file():
        root = _data_dir(field)
        if not path.exists() and any(mark in str(path.relative_to(root)) for mark in "*?["):
            raise InputError(f"{field} cannot be a pattern on a server. Give a file or a folder.")
        if not all(file.path.resolve().is_relative_to(root) for file in list_files(path)):
            raise _outside(field)
    return path


def free_path(wanted: Path, is_free: Callable[[Path], bool]) -> Path:
    """rows.csv, or else rows_2.csv and so on, since two seeds may name the same file."""
    stem, dot, ending = wanted.name.partition(".")
    names = (f"{stem}_{number}{dot}{ending}" if number > 1 else wanted.name for number in count(1))
    return next(filter(is_free, map(wanted.with_name, names)))


def as_in_a_seed(path: Path) -> str:
    if own_seeds.get():
        return str(path)
    return Path(os.path.relpath(path, _data_dir("The path"))).as_posix()


def _outside(field: str) -> InputError:
    return InputError(f"{field} must lie under {DATA_DIR}. Give a path inside that folder.")


def _data_dir(field: str) -> Path:
    if not os.environ.get(DATA_DIR):
        raise InputError(
            f"{field} is a path on the server, and {DATA_DIR} is not set. Set it in the server's "
            "environment to a folder for data, or give rows in `samples`."
        )
    root = Path(os.environ[DATA_DIR]).resolve()
    # the host's folder holds its keys, and it imports whatever is written among its blocks
    host = getattr(sys.modules.get("app"), "__file__", None)
    for home in {Path(host).resolve().parent if host else Path.cwd(), Path.cwd()}:
        if not (home / "app.py").exists():
            continue
        holds_keys = (home / os.environ.get("DATABASE_PATH", "data/qa_records.db")).resolve()
        if (
            home.is_relative_to(root)
            or holds_keys.is_relative_to(root)
            or any(root.is_relative_to(home / folder) for folder in ("lib", "user_blocks"))
        ):
            raise InputError(
                f"{DATA_DIR} holds DataGenFlow's own code or database, so {field} is refused. "
                "Set it to a folder that holds only data."
            )
    return root
