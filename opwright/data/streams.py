"""A data file's bytes, unzipped, with the first of them to look at before reading."""

import codecs
import gzip
import io
import json
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import IO, Any
from weakref import WeakKeyDictionary, finalize

from opwright.data.files import DataFile
from opwright.data.records import Notice, ignore
from opwright.errors import InputError

HEAD_BYTES = 64 << 10
NAME_THE_ENCODING = "Save it as UTF-8 or, for --data, name its encoding, like --encoding cp1252."
# a spreadsheet program may well export all 1,048,576 rows of a sheet
MAX_EMPTY_LINES, _MAX_EMPTY_BYTES = 2_000_000, 100 << 20
# what an empty line may hold: white space, delimiters, quotes, and the zeros of UTF-16
_PADDING = b' \t\v\f,;|"\0'

# fills the start of a buffer, and says how far
_ReadInto = Callable[[Any], int | None]


class _Pipe:
    """Input that comes only once, copied to disk as it is read so that it can be read again."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.copy = tempfile.TemporaryFile()  # noqa: SIM115
        self.copying = True
        finalize(self, self.copy.close)

    def from_start(self) -> _ReadInto:
        position = 0

        def read(buffer: Any) -> int:
            nonlocal position
            self.copy.seek(position)
            if not (data := self.copy.read(len(buffer))):
                data = self.stream.read(len(buffer)) or b""
                if self.copying:
                    self.copy.write(data)
            position += len(data)
            buffer[: len(data)] = data
            return len(data)

        return read


_pipes: WeakKeyDictionary[object, _Pipe] = WeakKeyDictionary()


class _Bytes(io.RawIOBase):
    """`head`, then whatever `read` gives. Its faults are InputErrors, whoever is reading."""

    def __init__(self, file: DataFile, read: _ReadInto, head: bytes = b"") -> None:
        self._file, self._read, self._head = file, read, io.BytesIO(head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._head.readinto(buffer) or self._read(buffer) or 0
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(
                f"{self._file} is a gzip file that is cut short or damaged ({error}). "
                "Download or compress it again."
            ) from None
        except OSError as error:
            raise cannot_read(self._file, error) from None


class _BoundedBytes(_Bytes):
    """Refuses long stretches of empty lines, of which a small gzip file can hold billions."""

    _lines = _bytes = 0.0

    def readinto(self, buffer: Any) -> int:
        size = super().readinto(buffer)
        padding = _PADDING + (self._file.delimiter or "").encode(errors="ignore")
        # a few of its bytes show that a block is an ordinary one
        glance = bytes(buffer[:size:97])
        if 2 * len(glance.translate(None, padding + b"\r\n")) < len(glance):
            self._count(bytes(buffer[:size]).translate(None, padding), size)
        return size

    def _count(self, block: bytes, size: int) -> None:
        lines, filled = max(block.count(b"\n"), block.count(b"\r"), 1), len(block.split())
        # a file that has a few empty lines after every row may be of any length
        if lines > 10 * filled:
            self._lines += lines - filled
            self._bytes += size * (lines - filled) / lines
        if self._lines > MAX_EMPTY_LINES or self._bytes > _MAX_EMPTY_BYTES:
            raise InputError(
                f"{self._file} is over the limit for empty lines and white space, which is "
                f"{MAX_EMPTY_LINES:,} lines or {_MAX_EMPTY_BYTES >> 20} MB. Remove them."
            )


@dataclass(frozen=True)
class Source:
    file: DataFile
    # from the start, but after a UTF-8 byte-order mark
    stream: IO[bytes]
    head: bytes
    encoding: str
    pipe: _Pipe | None
    zipped: bool
    notice: Notice
    # whether JSON numbers keep their spelling, for rows that are only to be written again
    exact: bool
    # a grid's column names, once its reader has come to them
    header: list[str] = field(default_factory=list)

    @property
    def start(self) -> str:
        """The head as text."""
        return self.head.decode(self.encoding, "replace")

    def text(self, newline: str) -> IO[str]:
        return io.TextIOWrapper(self.stream, self.encoding, newline=newline)

    def read_once(self) -> None:
        """Say that a pipe need not be kept on disk for a second reading."""
        if self.pipe:
            self.pipe.copying = False


def cannot_read(name: object, error: OSError) -> InputError:
    return InputError(f"Cannot read {name}: {error.strerror or error}. Check the path.")


def _is_spent(file: DataFile) -> bool:
    """Whether this is a pipe whose bytes are gone."""
    pipe = _pipes.get(sys.stdin if file.is_stdin and sys.stdin else file)
    return bool(pipe and not pipe.copying)


@contextmanager
def open_source(file: DataFile, notice: Notice = ignore, exact: bool = False) -> Iterator[Source]:
    if _is_spent(file):
        raise InputError(f"{file} can be read only once. Save it to a file, and give that.")
    with ExitStack() as stack:
        try:
            pipe = _pipe_of(file)
            read = (
                pipe.from_start() if pipe else stack.enter_context(file.path.open("rb", 0)).readinto
            )
        except OSError as error:
            raise cannot_read(file, error) from None
        head = _head(file, read)
        if zipped := head.startswith(b"\x1f\x8b"):
            packed = io.BufferedReader(_Bytes(file, read, head), HEAD_BYTES)
            read = stack.enter_context(gzip.GzipFile(fileobj=packed)).readinto1
            head = _head(file, read)
        encoding: str = json.detect_encoding(head)
        # a byte-order mark is surer than a flag that was given for a whole folder
        if file.encoding and encoding not in ("utf-8-sig", "utf-16", "utf-32"):
            encoding = file.encoding
        encoding = codecs.lookup(encoding).name
        if encoding == "utf-8-sig":
            encoding, head = "utf-8", head.removeprefix(codecs.BOM_UTF8)
        stream = io.BufferedReader(_BoundedBytes(file, read, head), HEAD_BYTES)
        yield Source(file, stream, head, encoding, pipe, zipped, notice, exact)


def _head(file: DataFile, read: _ReadInto) -> bytes:
    stream, head = _Bytes(file, read), b""
    while len(head) < HEAD_BYTES and (more := stream.read(HEAD_BYTES - len(head))):
        head += more
    return head


def _pipe_of(file: DataFile) -> _Pipe | None:
    if file.is_stdin:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("`-` is standard input, and nothing is piped in. Give a file.")
        if sys.stdin not in _pipes:
            # unbuffered, because a thread that waits on the buffer's lock aborts Python's exit
            _pipes[sys.stdin] = _Pipe(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer))
        return _pipes[sys.stdin]
    if file not in _pipes and file.path.is_fifo():
        _pipes[file] = _Pipe(file.path.open("rb", 0))
        finalize(_pipes[file], _pipes[file].stream.close)
    return _pipes.get(file)
