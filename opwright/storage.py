"""Where Opwright keeps things, and how it replaces a file without ever leaving half of one."""

import errno
import hashlib
import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path

import platformdirs

from opwright.errors import InputError

StrPath = str | os.PathLike[str]


def home() -> Path:
    return Path(os.environ.get("OPWRIGHT_HOME") or platformdirs.user_data_path("opwright"))


def is_file(path: Path) -> bool:
    """False also for a name that no file can have, where `Path.is_file` raises."""
    return os.path.isfile(path)  # noqa: PTH113


def checksum(path: Path) -> str:
    """The SHA-256 of what the file holds."""
    found = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            found.update(block)
    return found.hexdigest()


def stamp(path: Path) -> tuple[str, int, int, int] | None:
    """Differs once the file has been written to. None if it is not there."""
    try:
        status = path.stat()
    except OSError:
        return None
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def require_readable(path: Path, name: str) -> Path:
    if not is_file(path) or not os.access(path, os.R_OK):
        raise InputError(f"{path}, given as {name}, is not a readable file. Check the path.")
    return path


def require_writable(path: Path) -> None:
    """Refuse a destination now rather than after the model has been paid."""
    if "\0" in str(path):
        raise InputError(f"{str(path)!r} is not a path. Give the name of a file to write.")
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file to write.")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        # below a folder that is yet to be made, the system looks at no name
        longest = max(len(os.fsencode(part)) for part in path.parts)
        if 0 < os.pathconf(folder, "PC_NAME_MAX") < longest:
            raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another.") from None
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}: {folder} is not a writable folder. Choose another.")


def require_unused(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse an output that is an input or another output, under whatever name or link."""
    taken = {_identity(path) for path in inputs if path}
    for path in filter(None, outputs):
        if (identity := _identity(path)) in taken:
            raise InputError(f"{path} is already used by this command. Write to another file.")
        taken.add(identity)


def _identity(path: Path) -> object:
    if "\0" in str(path):
        return path
    # first, since `missing/../rows.jsonl` names a file as soon as the folder is made
    real = Path(os.path.realpath(path))
    try:
        status = real.stat()
    except OSError:
        return real
    return status.st_dev, status.st_ino


def require_operator_path(path: Path) -> Path:
    require_writable(path)
    if path.suffix != ".py":
        raise InputError(f"An operator is a Python file, so {path} must end in .py.")
    return path


def keep_newest(folder: Path, entries: int) -> None:
    """Bounds a cache of JSON files."""
    for old in sorted(folder.glob("*.json"), key=lambda file: file.stat().st_mtime)[:-entries]:
        old.unlink()


def write_atomically(path: Path, content: str | bytes) -> None:
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with temporary.open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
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
