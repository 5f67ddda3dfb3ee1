"""The messages between parent and worker, and their framing.

A frame is two lengths, a JSON message and a raw body of JSON Lines. Nothing is ever pickled.
"""

import struct
from collections.abc import Hashable
from typing import IO, Annotated, Literal

import msgspec

from opwright.operators.table_files import Files

MAX_MESSAGE_BYTES = 32 << 20
MAX_BODY_BYTES = 96 << 20
# the worker keeps one 8-byte slot per thread in shared memory: the row it is on, plus one
MAX_THREADS = 256
SLOTS = struct.Struct(f"{MAX_THREADS}q")

_HEADER = struct.Struct("!II")
Count = Annotated[int, msgspec.Meta(ge=0)]
Base = Literal["MapOperator", "FilterOperator", "ExpandOperator", "StreamOperator"]
Isolation = Literal["kernel", "process"]


class ChannelError(Exception):
    """The other side sent something that is not a valid message."""


class Fault(msgspec.Struct, frozen=True):
    # "raised", "contract" and "rejected" come from the operator; "model" means that the row got
    # no answer; "stopped" that the worker died or was killed
    kind: Literal["raised", "contract", "rejected", "model", "stopped"]
    message: str
    traceback: str = ""
    exception: str = ""
    # the key of a KeyError, or the name of a missing module
    subject: str = ""
    row: int = -1
    # the operator's local variables where it raised, as `name = value, ...`
    variables: str = ""
    timed_out: bool = False
    # the line and columns of each of the operator's own expressions in the traceback
    places: tuple[tuple[int, int, int], ...] = ()

    @property
    def signature(self) -> Hashable:
        """Equal for the same fault on different rows, whose messages may quote their values."""
        return self.kind, self.exception, self.places, self.timed_out


class Message(msgspec.Struct, tag=True, forbid_unknown_fields=True):
    pass


class Confine(Message):
    readable: list[str]
    memory_bytes: int
    # of addresses past that, for code and for what is reserved but never written to
    spare_bytes: int
    file_bytes: int
    cpu_seconds: int | None
    kernel: bool
    # the user's folders, which it must not be able to read
    private: list[str] = []


class Load(Message):
    """The body is the constructor's options, as one row."""

    source: str
    # the descriptor of each side table's JSON Lines, or its files; None if it reads no tables
    tables: dict[str, int | Files] | None = None


class Rows(Message):
    """The body is a chunk of rows. In a stream, an empty one is the end."""

    threads: int = 1


class Stream(Message):
    """Build the operator anew and run `transform`, which pulls its rows with `Output`."""

    tells_duplicates: bool = False
    tells_turns: bool = False
    tells_rejects: bool = False
    # run `linked_by` instead, and give {"links": [...]} for each row
    links_only: bool = False
    # the rest is for a table operator. The SQL types of all the rows, where these are only some
    types: dict[str, str] | None = None
    # the same rows, which it may read itself instead of asking for them
    files: Files | None = None
    # it may ask for a `Layout`, and give the output's file instead of lines
    takes_file: bool = False
    # the most that its query may use
    threads: int = 1


class Layout(Message):
    """SQL for each column of a file, and the options of COPY; or none, to ask for lines."""

    values: list[str] = []
    options: str = ""


class Answer(Message):
    id: int
    texts: list[str]
    refusal: str = ""


class Confined(Message):
    """Sent before any generated code runs. `problem` says why the kernel would not confine."""

    problem: str


class Loaded(Message):
    base: Base
    partition_by: list[str] = []
    has_links: bool = False


class Results(Message):
    """For the next `len(counts)` rows: how many lines of the body each gave, and their faults."""

    counts: list[Count]
    faults: list[Fault]


class Output(Message):
    """The body is a stream's output so far."""

    then: Literal["continue", "wants_rows", "wants_layout", "done"]
    # the position of a row that it left out, and of the row that it repeats
    duplicates: list[tuple[Count, Count]] = []
    # the position of a row that it set aside as it read it, and why
    rejects: list[tuple[Count, str]] = []
    # for each line, how many rows had been read when it was made; one more, after their end
    turns: list[Count] = []
    # the SQL type of each field that wants a layout. "done" repeats them, as rows may be lacking
    types: dict[str, str] = {}
    # if set, all of the output's file is in its pipe, and has this many rows
    file_rows: Count | None = None


class FilePiece(Message):
    """The body is what came down the pipe for the output's file. No worker sends this itself."""


class Failed(Message):
    fault: Fault


class Ask(Message):
    id: int
    row: int
    prompts: list[str]
    system_prompt: str
    # for `generate_json`: the schema as JSON, and the prompt's paragraph that asks for it
    schema: str = ""
    form: str = ""
    # in a stream: how many rows it has read so far
    rows_read: int = 0


TO_WORKER: msgspec.json.Decoder[Message] = msgspec.json.Decoder(
    Confine | Load | Rows | Stream | Layout | Answer
)
TO_PARENT: msgspec.json.Decoder[Message] = msgspec.json.Decoder(
    Confined | Loaded | Results | Output | Failed | Ask
)


def count_lines(body: bytes) -> int:
    # three times as fast as bytes.count, which does not use memchr
    return len(body) - len(body.replace(b"\n", b""))


def frame(message: Message, body: bytes | bytearray = b"") -> tuple[bytes, bytes | bytearray]:
    """The two parts of a frame, apart so that a large body is never copied."""
    encoded = msgspec.json.encode(message)
    return _HEADER.pack(len(encoded), len(body)) + encoded, body


def read_frame(file: IO[bytes]) -> tuple[Message, bytes] | None:
    """The worker's blocking read; None once the parent has gone."""
    header = file.read(_HEADER.size)
    if len(header) < _HEADER.size:
        return None
    message_size, body_size = _HEADER.unpack(header)
    return TO_WORKER.decode(file.read(message_size)), file.read(body_size)


class FrameReader:
    """The parent's read: takes bytes as they come, and believes nothing about them."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes | memoryview) -> list[tuple[Message, bytes]]:
        # most frames come whole, and are then cut straight from what was read
        if waiting := bool(self._buffer):
            self._buffer += data
        with memoryview(self._buffer if waiting else data) as view:
            frames, used = _whole_frames(view)
        if waiting:
            del self._buffer[:used]
        else:
            self._buffer += data[used:]
        return frames


def _whole_frames(view: memoryview) -> tuple[list[tuple[Message, bytes]], int]:
    frames, start = [], 0
    while len(view) - start >= _HEADER.size:
        message_size, body_size = _HEADER.unpack_from(view, start)
        if message_size > MAX_MESSAGE_BYTES or body_size > MAX_BODY_BYTES:
            raise ChannelError("a message that is malformed or too large")
        middle = start + _HEADER.size + message_size
        if len(view) < middle + body_size:
            break
        try:
            message = TO_PARENT.decode(bytes(view[start + _HEADER.size : middle]))
        except (ValueError, RecursionError):
            raise ChannelError("a malformed message") from None
        start = middle + body_size
        frames.append((message, bytes(view[middle:start])))
    return frames, start
