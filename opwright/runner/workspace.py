"""The hidden folder beside the output, where a run's files grow until they are whole."""

import fcntl
import os
import shutil
import threading
import time
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import IO

import msgspec

from opwright.errors import InputError
from opwright.models.activity import listener
from opwright.runner.checkpoint import (
    Checkpoint,
    model_of_answers,
    read_checkpoint,
    require_resumable,
    size_and_time,
)
from opwright.runner.large_inputs import LargeInputs
from opwright.runner.spooling import SteadyWriter
from opwright.runner.summary import Summary
from opwright.storage import home
from opwright.text import digest

SPOOLS = ("rows", "rejects", "dropped")
_STATE, _CHECKPOINT_SECONDS = "checkpoint.json", 0.5


def workspace_folder(out: Path) -> Path:
    return out.with_name(f".{out.name}.opwright")


def lock_output(folder: Path) -> IO[str]:
    """Makes the folder, and keeps other runs out of it until the result is closed."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = (folder / "lock").open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise InputError("Another run is writing the same output. Wait for it to end.") from None
    return lock


def finished_run(out: Path, fresh: Checkpoint, large: LargeInputs) -> Summary | None:
    """The summary of this very run if it has finished, so that resuming it pays for nothing."""
    if (workspace_folder(out) / _STATE).exists():
        return None
    with suppress(InputError, OSError):
        record = read_checkpoint(_record_path(out))
        if not (record and record.identity.is_same_run(fresh.identity)):
            return None
        if record.output == size_and_time(out) and large.are_as_in(record.large):
            shutil.rmtree(workspace_folder(out), ignore_errors=True)
            return record.summary
    return None


def came_with_version_1(side_file: Path, out: Path) -> bool:
    """Version 1 marked no file, but it recorded a run right after giving its files their names."""
    with suppress(InputError, OSError):
        record = read_checkpoint(_record_path(out))
        after = _record_path(out).stat().st_mtime - side_file.stat().st_ctime
        return record is not None and record.version == 1 and 0 <= after < 10
    return False


def _record_path(out: Path) -> Path:
    return home() / "cache" / "applied" / f"{digest(out.resolve())}.json"


class Workspace:
    def __init__(self, folder: Path, fresh: Checkpoint, large: LargeInputs, resume: bool) -> None:
        self._large = large
        self.folder, self.journal_path = folder, folder / "answers.sqlite"
        self._state_path = folder / _STATE
        # true when the journal began under another --limit or --dropped
        self.holds_other_answers = False
        self._lock = lock_output(folder)
        try:
            self.checkpoint = self._recover(fresh, resume)
        except BaseException:
            self._lock.close()
            raise
        # on the output's disk, where a killed run's spilled files are found and removed
        self.scratch = folder.absolute() / "scratch"
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(exist_ok=True)
        # saved before the spools are cut back, so that it never promises bytes that are gone
        self.checkpoint.save(self._state_path)
        self.spools: dict[str, IO[bytes]] = {}
        for name in SPOOLS:
            self.spools[name] = spool = (folder / name).open("ab")
            # whatever lies past the checkpoint, half a line included, is made again
            spool.truncate(self.checkpoint.sizes.get(name, 0))
            spool.seek(0, os.SEEK_END)
        self._saver: threading.Thread | None = None
        self._saved_at = time.monotonic()
        self.write = SteadyWriter(self.spools["rows"]).write

    def mark(self, reached: tuple[int, int], summary: Summary) -> None:
        """Now and then, note that all up to here is in the spools."""
        if time.monotonic() - self._saved_at < _CHECKPOINT_SECONDS or (
            self._saver and self._saver.is_alive()
        ):
            return
        for spool in self.spools.values():
            spool.flush()
        sizes = {name: spool.tell() for name, spool in self.spools.items()}
        state = msgspec.structs.replace(
            self.checkpoint, reached=reached, sizes=sizes, summary=deepcopy(summary)
        )
        # the disk catches up on another thread, while the workers go on
        self._saver = threading.Thread(target=self._save, args=(state,))
        self._saver.start()
        self._saved_at = time.monotonic()

    def seal(self) -> None:
        """Put the spools on the disk, whole."""
        self._join()
        for spool in self.spools.values():
            spool.flush()
            if spool.tell():
                os.fsync(spool.fileno())

    def record_finished(self, out: Path, summary: Summary) -> None:
        record = Checkpoint(
            self.checkpoint.identity, summary, output=size_and_time(out), large=self._large.state
        )
        # without this record, resuming a finished run only does it again
        with suppress(InputError):
            record.save(_record_path(out))

    def close(self, remove: bool) -> None:
        if self._lock.closed:
            return
        self._join()
        for spool in self.spools.values():
            with suppress(OSError):
                spool.close()
        if remove:
            # first, so that a kill cannot leave a checkpoint whose journal has gone
            self._state_path.unlink(missing_ok=True)
            shutil.rmtree(self.folder, ignore_errors=True)
        elif self._large.state.checksum:
            # it may have become known since the last checkpoint
            with suppress(InputError, OSError):
                if saved := read_checkpoint(self._state_path):
                    saved.large = self._large.state
                    saved.save(self._state_path)
        self._lock.close()

    def has_progress(self) -> bool:
        self._join()
        saved = read_checkpoint(self._state_path)
        return self.journal_path.exists() or bool(saved and saved.sizes)

    def _recover(self, fresh: Checkpoint, resume: bool) -> Checkpoint:
        saved, notice = read_checkpoint(self._state_path), listener.get().notice
        if saved and resume:
            require_resumable(fresh.identity.differs_from(saved.identity), self._large, saved.large)
        fresh.large, has_answers = self._large.state, self.journal_path.exists()
        if saved and resume and has_answers:
            fresh.model = model_of_answers(saved.model, fresh.model)
        if saved and resume and saved.identity.is_same_run(fresh.identity):
            spools = {self.folder / name: size for name, size in saved.sizes.items()}
            # a spool is gone when the run got as far as giving it its final name
            if spools and all(p.exists() and p.stat().st_size >= n for p, n in spools.items()):
                fresh.summary = saved.summary
                fresh.reached, fresh.sizes = saved.reached, saved.sizes
        elif (
            saved
            and has_answers
            and saved.identity.asks_the_same(fresh.identity)
            and (resume or saved.model == fresh.model)
        ):
            notice("An unfinished run of the same job has paid for some answers; they are reused.")
            self.holds_other_answers = not saved.identity.is_same_run(fresh.identity)
        elif has_answers:
            notice("The job or the model has changed, so an unfinished run's answers are dropped.")
            for file in self.folder.glob(f"{self.journal_path.name}*"):
                file.unlink()
        return fresh

    def _save(self, state: Checkpoint) -> None:
        # if this fails the checkpoint before stands, and the next write reports the cause
        with suppress(OSError, InputError):
            for name, spool in self.spools.items():
                if state.sizes[name]:
                    os.fsync(spool.fileno())
            state.save(self._state_path)

    def _join(self) -> None:
        if self._saver:
            self._saver.join()
