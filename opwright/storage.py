"""Where Opwright keeps things, and how it replaces a file without ever leaving half of one."""

import os
import shutil
import uuid
from pathlib import Path

import platformdirs

from opwright.errors import InputError

StrPath = str | os.PathLike[str]


def home() -> Path:
    return Path(os.environ.get("OPWRIGHT_HOME") or platformdirs.user_data_path("opwright"))


def require_readable(path: Path, name: str) -> Path:
    if not path.is_file() or not os.access(path, os.R_OK):
        raise InputError(f"{path}, given as {name}, is not a readable file. Check the path.")
    return path


def require_writable(path: Path) -> None:
    """Refuse a destination now rather than after the model has been paid."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: {folder} is not a writable folder. Choose another.")


def require_operator_path(path: Path) -> Path:
    require_writable(path)
    if path.suffix != ".py":
        raise InputError(f"An operator is a Python file, so {path} must end in .py.")
    return path


def write_atomically(path: Path, text: str) -> None:
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("x", encoding="utf-8", newline="") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, temporary)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Mend that, or choose another place."
        ) from error
