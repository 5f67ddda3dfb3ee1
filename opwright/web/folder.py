"""The folder that the page works in, which is the process's own. No path may lead out of it."""

import os
import uuid
from collections.abc import AsyncIterable, Iterator
from itertools import count, islice
from pathlib import Path

from opwright.data.files import extension
from opwright.data.formats import BY_EXTENSION
from opwright.errors import InputError
from opwright.storage import is_file, require_writable
from opwright.text import encodable, show

# a home folder may hold millions of files
MAX_FILES_SEEN, MAX_DEPTH = 5000, 3
_NOT_DATA = (".opwright.json", ".rejects.jsonl")
_NOT_ENTERED = ("node_modules", "__pycache__", "site-packages")


class OutsideError(InputError):
    def __init__(self, name: object) -> None:
        super().__init__(
            f"{show(str(name), 200)} is hidden, or is not in the page's folder. Give a name "
            "within the folder, or copy the file there."
        )


def inside(name: str | Path) -> Path:
    """The file that `name` leads to, through any links, as a path from the folder."""
    text = os.fspath(name)
    if not text:
        raise InputError("A file's name is missing. Give one.")
    if "\0" in text or text != encodable(text):
        raise OutsideError(name)
    real, folder = Path(os.path.realpath(name)), Path.cwd()
    if not real.is_relative_to(folder) or real == folder:
        raise OutsideError(name)
    path = real.relative_to(folder)
    if any(part.startswith(".") for part in path.parts):
        raise OutsideError(name)
    return path


def require_no_links(*paths: Path) -> None:
    """For files that Opwright names by itself, beside one that is inside."""
    for path in paths:
        if os.path.islink(path):  # noqa: PTH114 (Path's raises for a name that is too long)
            raise InputError(f"{path} is a link, which the page does not follow. Remove it.")


def data_file(name: str | Path) -> Path:
    path = inside(name)
    _require_data_name(path)
    if not is_file(path):
        raise InputError(f"There is no file {path} in the folder. Pick another.")
    return path


def is_data(path: Path) -> bool:
    return extension(path) in BY_EXTENSION and not path.name.endswith(_NOT_DATA)


def files() -> list[Path]:
    """The newest first."""
    found = {}
    for path in islice(_walk(), MAX_FILES_SEEN):
        try:
            if inside(path).is_file():
                found[path] = path.stat().st_mtime
        except (InputError, OSError):
            continue
    return sorted(found, key=found.__getitem__, reverse=True)


def names_like(name: str) -> Iterator[Path]:
    """rows.csv.gz, rows_2.csv.gz, and so on."""
    stem, dot, ending = name.partition(".")
    yield Path(name)
    for number in count(2):
        yield Path(f"{stem}_{number}{dot}{ending}")


async def receive(name: str, content: AsyncIterable[bytes]) -> Path:
    """Stores an upload. It replaces no file, and has no name until it is whole."""
    if Path(name).name != name or name.startswith("."):
        raise OutsideError(name)
    _require_data_name(Path(name))
    require_writable(inside(name))
    partial = Path(f".{uuid.uuid4().hex}.tmp")
    try:
        with partial.open("xb") as file:
            async for chunk in content:
                file.write(chunk)
        return partial.rename(next(p for p in names_like(name) if not os.path.lexists(p)))
    except OSError as error:
        raise InputError(f"Cannot store {name}: {error.strerror}. Mend that.") from None
    finally:
        partial.unlink(missing_ok=True)


def _require_data_name(path: Path) -> None:
    if extension(path) not in BY_EXTENSION:
        raise InputError(
            f"{path} is not named as a data file. Its name must end in one of "
            f"{', '.join(BY_EXTENSION)}, with .gz after it if it is compressed."
        )


def _walk() -> Iterator[Path]:
    """Level by level, so that one large folder cannot crowd out the top."""
    level = [Path()]
    for _ in range(MAX_DEPTH + 1):
        below = []
        for folder in level:
            _, folders, names = next(os.walk(folder), ("", [], []))
            yield from (folder / name for name in names)
            below += [folder / n for n in folders if n[0] != "." and n not in _NOT_ENTERED]
        level = [folder for folder in below if not folder.is_symlink()]
