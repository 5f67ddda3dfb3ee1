"""Lets the input be looked through before it is run, even if it can be read only once."""

import os
import pickle
import tempfile
from collections.abc import Generator, Iterator, Sequence

from opwright.data.records import Notice, ignore
from opwright.errors import OpwrightError
from opwright.models.activity import listener
from opwright.runner.chunks import Chunk
from opwright.runner.job import Job
from opwright.runner.sources import read_chunks

# enough for a first chunk, which is usually all that is looked at
_IN_MEMORY_BYTES = 4 << 20
_QUIET_CHUNKS = 200


class PreviewedInput:
    def __init__(self, job: Job) -> None:
        self._job = job
        in_memory = isinstance(job.data, Sequence) or hasattr(job.data, "columns")
        self.repeatable = job.rereadable() if job.files else in_memory
        # what the readers say that they left out, until a run is there to hear it
        self._notices: list[str] = []
        self._notice: Notice = self._notices.append
        limit = job.settings.limit
        self._unread = read_chunks(
            job.files, job.data, limit, (0, 0), lambda said: self._notice(said)
        )
        # chunks that have been read, and have yet to be run
        self._held = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._held_count, self._held_until = 0, (0, 0)

    def close(self) -> None:
        self._unread.close()
        self._held.close()

    def preview(self) -> Generator[Chunk, None, None]:
        """All the input from its start: past any limit, if it can be read again."""
        for number, chunk in enumerate(self._preview(), 1):
            if self._job.cancel.is_set():
                raise OpwrightError("The run was cancelled.")
            if number == _QUIET_CHUNKS:
                listener.get().notice(
                    "No row so far holds a field that an operator reads. Looking through the rest."
                )
            yield chunk

    def chunks(self, start: tuple[int, int] = (0, 0), notice: Notice = ignore) -> Iterator[Chunk]:
        """The rows to run: those after `start`, a file's index and a line in it."""
        self._notice = notice
        for said in self._notices:
            notice(said)
        if start == (0, 0):
            yield from self._replay()
            yield from self._unread
        else:
            self._unread.close()
            yield from read_chunks(
                self._job.files, self._job.data, self._job.settings.limit, start, notice
            )

    def _preview(self) -> Iterator[Chunk]:
        yield from self._replay()
        while not (self.repeatable and self._held_count):
            if (chunk := next(self._unread, None)) is None:
                return
            self._hold(chunk)
            yield chunk
        yield from read_chunks(self._job.files, self._job.data, None, self._held_until)

    def _hold(self, chunk: Chunk) -> None:
        try:
            self._held.seek(0, os.SEEK_END)
            pickle.dump(chunk, self._held)
            self._held.flush()
        except OSError as error:
            raise OpwrightError(
                f"Cannot keep the rows read so far in {tempfile.gettempdir()}: {error.strerror}. "
                "Save the input to a file, and give that."
            ) from None
        self._held_count, self._held_until = self._held_count + 1, chunk.reaches

    def _replay(self) -> Iterator[Chunk]:
        self._held.seek(0)
        for _ in range(self._held_count):
            yield pickle.load(self._held)
