"""The output folder. Only the command names a part, and only once a node has written all of it."""

import json
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from opwright.data.files import PARTS_PLAN, PARTS_SUMMARY, extension
from opwright.data.formats import BY_EXTENSION
from opwright.errors import InputError
from opwright.models.activity import listener
from opwright.runner.checkpoint import Identity, model_of_answers, read_versioned, require_resumable
from opwright.runner.cluster.parts import Part
from opwright.runner.cluster.task import Attempt
from opwright.runner.large_inputs import LargeInputs, LargeState
from opwright.runner.rejects import is_rejects_file
from opwright.runner.summary import Summary
from opwright.runner.workspace import SPOOLS, lock_output
from opwright.storage import require_writable, write_atomically

# of the receipts and the summary
FORMAT_VERSION = 1
PLAN_VERSION = 2
# named so that the folder can be given as --data, which passes over this and the rejects
_STATE, _PLAN = PARTS_PLAN.parts
_PART = re.compile(r"part-\d{5,}(\.rejects)?\.jsonl")

T = TypeVar("T")
# files are deleted under it, so it may lead nowhere else
_OWN_FOLDER = "^[0-9a-f]{32}$"
_Name = Annotated[str, msgspec.Meta(pattern=_OWN_FOLDER)]


class Plan(msgspec.Struct):
    identity: Identity
    model: str
    # the folder beside the plan that holds its receipts, journals and dropped rows
    name: _Name = msgspec.field(default_factory=lambda: uuid.uuid4().hex)
    parts: list[Part] = []
    large: LargeState = msgspec.field(default_factory=LargeState)
    # the parts that earlier runs had left in the folder when this one began
    leftovers: list[str] = []
    version: int = PLAN_VERSION


class _Listing(msgspec.Struct):
    parts: list[str]


class _Receipt(msgspec.Struct):
    summary: Summary
    sizes: dict[str, int]
    version: int = FORMAT_VERSION


def require_folder(out: Path, data: Path, used: Iterable[Path]) -> None:
    if re.match(r"\w+:/", str(out)):
        raise InputError("The output must be a folder on storage that every node has mounted.")
    if not out.is_dir() and (out.exists() or extension(out) in BY_EXTENSION):
        raise InputError(f"Ray writes a folder of parts, and {out} names a file. Give a folder.")
    require_writable(out / PARTS_SUMMARY)
    home = out.resolve()
    for path in used:
        if any(p.is_relative_to(home) for p in (path.resolve(), path.parent.resolve())):
            raise InputError(f"The output folder {out} would hold {path}. Write to another folder.")
    # a pattern that matches no part yet would do so on resuming
    first_part = home / _part_name(0, 1)
    matched = not data.exists() and _leads_to(data.resolve().parts, first_part.parts)
    if matched or home.is_relative_to(data.resolve()):
        raise InputError(f"{out} lies in the data, so it would be read as data. Write elsewhere.")


def _leads_to(pattern: tuple[str, ...], path: tuple[str, ...]) -> bool:
    """Whether a glob matches the path, or a folder above it."""
    if not pattern or not path:
        return not pattern
    if pattern[0] == "**":
        return _leads_to(pattern[1:], path) or _leads_to(pattern, path[1:])
    return fnmatchcase(path[0], pattern[0]) and _leads_to(pattern[1:], path[1:])


@contextmanager
def open_folder(out: Path, fresh: Plan, large: LargeInputs, resume: bool) -> Iterator["Folder"]:
    state, existed = out / _STATE, out.exists()

    def remove_if_unused() -> None:
        if not (state / _PLAN).exists():
            with suppress(OSError):
                (state / "lock").unlink()
                state.rmdir()
                if not existed:
                    out.rmdir()

    with lock_output(state), ExitStack() as cleanup:
        cleanup.callback(remove_if_unused)
        folder = cleanup.enter_context(closing(Folder(out, fresh, large, resume)))
        large.start()
        cleanup.callback(large.stop)
        yield folder


class Folder:
    """While it holds a whole output, the new parts wait out of sight until all are ready."""

    def __init__(self, out: Path, fresh: Plan, large: LargeInputs, resume: bool) -> None:
        self.out, self._state = out, (out / _STATE).absolute()
        self.plan, saved = fresh, _read(self._state / _PLAN, Plan)
        # of the whole output that is here already
        self.earlier = _read(out / PARTS_SUMMARY, Summary)
        self._saved_name, self._cleared = saved and saved.name, False
        fresh.large, fresh.leftovers = large.state, self._parts_of_earlier_runs(saved)
        same_run = False
        if saved:
            has_answers = any((self._state / saved.name).glob("*.sqlite"))
            if resume:
                require_resumable(fresh.identity.differs_from(saved.identity), large, saved.large)
                same_run = saved.identity.is_same_run(fresh.identity)
            # answers that an unfinished run has paid for are kept, and they go by its parts
            if resume or (
                has_answers
                and saved.model == fresh.model
                and saved.identity.asks_the_same(fresh.identity)
                and large.are_as_in(saved.large)
            ):
                fresh.name, fresh.parts = saved.name, saved.parts
                if has_answers:
                    fresh.model = model_of_answers(saved.model, fresh.model)
                if has_answers and not resume:
                    listener.get().notice("An unfinished run's answers are reused.")
        self.own, self.staging = self._state / self.plan.name, self._state / uuid.uuid4().hex
        self._tidy()
        if not same_run:
            for receipt in self.own.glob("*.json"):
                receipt.unlink()
        self.own.mkdir(exist_ok=True)
        self.staging.mkdir()
        found = ((index, self._finished(index)) for index in range(len(self.plan.parts)))
        self.finished = {index: summary for index, summary in found if summary}
        if self.plan.parts:
            self.begin(self.plan.parts)

    def is_whole(self) -> bool:
        """Whether the output that is here is all of this very run's."""
        in_place = [index for index in self.finished if not self._waiting(index).exists()]
        return self.earlier is not None and 0 < len(in_place) == len(self.plan.parts)

    def forget_parts(self) -> None:
        for index in self.finished:
            (self.own / f"{index}.json").unlink()
        self.finished = {}

    def begin(self, parts: list[Part]) -> None:
        self.plan.parts = parts
        write_atomically(self._state / _PLAN, msgspec.json.encode(self.plan))
        self._saved_name = self.plan.name

    def commit(self, attempt: Attempt) -> None:
        """The receipt goes last, so that it never speaks for another attempt's files."""
        receipt_path, waiting = self.own / f"{attempt.index}.json", self._waiting(attempt.index)
        sizes = {name: (attempt.folder / name).stat().st_size for name in SPOOLS}
        receipt_path.unlink(missing_ok=True)
        shutil.rmtree(waiting, ignore_errors=True)
        attempt.folder.rename(waiting)
        if not self.earlier:
            self._give_names(attempt.index)
        write_atomically(receipt_path, msgspec.json.encode(_Receipt(attempt.summary, sizes)))

    def gather(self, spool: str) -> None:
        """Join all the parts' rejects, or dropped rows, in a file of that name in `staging`."""
        with (self.staging / spool).open("wb") as joined:
            for index in range(len(self.plan.parts)):
                if (path := self._path(index, spool)).exists():
                    with path.open("rb") as piece:
                        shutil.copyfileobj(piece, joined)
            joined.flush()
            os.fsync(joined.fileno())

    def finish(self, summary: Summary) -> None:
        self._clear_earlier_output()
        for index in range(len(self.plan.parts)):
            if self._waiting(index).exists():
                self._give_names(index)
        names = _part_names(len(self.plan.parts))
        record = {"version": FORMAT_VERSION, **asdict(summary), "parts": names}
        write_atomically(self.out / PARTS_SUMMARY, json.dumps(record, indent=2) + "\n")
        if not summary.retryable:
            for journal in self.own.glob("*.sqlite*"):
                journal.unlink(missing_ok=True)

    def abandon(self) -> None:
        """Forget a run that has been refused, unless the folder holds something of worth."""
        if not (self.earlier or self.plan.leftovers or any(self.own.glob("*.sqlite"))):
            (self._state / _PLAN).unlink(missing_ok=True)
            self._saved_name = None

    def close(self) -> None:
        # the checksum may have become known since the plan was saved
        if self.plan.large.checksum and self._saved_name == self.plan.name:
            with suppress(InputError):
                self.begin(self.plan.parts)
        self._tidy()

    def _parts_of_earlier_runs(self, saved: Plan | None) -> list[str]:
        """Any other file that is named like a part would be replaced, or be read as one."""
        listing = _read(self.out / PARTS_SUMMARY, _Listing)
        known = set(listing.parts if listing else ())
        if saved:
            known.update(saved.leftovers, _part_names(len(saved.parts)))
        found = sorted(path for path in self.out.glob("part-*") if _PART.fullmatch(path.name))
        for path in found:
            rows = path.name.replace(".rejects", "")
            if rows not in known or (rows != path.name and not is_rejects_file(path)):
                raise InputError(
                    f"{self.out} holds {path.name}, which no known run wrote. Move it away, or "
                    "write to another folder."
                )
        return sorted({path.name.replace(".rejects", "") for path in found})

    def _tidy(self) -> None:
        """Remove the attempts, and what belongs to a plan that has been replaced."""
        for path in self._state.iterdir():
            if re.match(_OWN_FOLDER, path.name) and path.name != self._saved_name:
                shutil.rmtree(path, ignore_errors=True)

    def _give_names(self, index: int) -> None:
        """The rows go after their rejects."""
        self._clear_earlier_output()
        for spool in ("dropped", "rejects", "rows"):
            path = self._waiting(index) / spool
            if spool == "rows" or (path.exists() and path.stat().st_size):
                path.replace(self._final_path(index, spool))
        shutil.rmtree(self._waiting(index))

    def _clear_earlier_output(self) -> None:
        if self._cleared:
            return
        self._cleared = True
        (self.out / PARTS_SUMMARY).unlink(missing_ok=True)
        kept = {self._path(index, spool) for index in self.finished for spool in SPOOLS}
        rows = [self.out / name for name in self.plan.leftovers if _PART.fullmatch(name)]
        rejects = [path.with_suffix(".rejects.jsonl") for path in rows]
        for path in {*rows, *rejects, *self.own.glob("*.dropped")} - kept:
            path.unlink(missing_ok=True)

    def _finished(self, index: int) -> Summary | None:
        receipt = _read(self.own / f"{index}.json", _Receipt)
        if not receipt or receipt.summary.retryable or not self._path(index, "rows").exists():
            return None
        paths = {name: self._path(index, name) for name in SPOOLS}
        sizes = {name: path.stat().st_size if path.exists() else 0 for name, path in paths.items()}
        return receipt.summary if sizes == receipt.sizes else None

    def _waiting(self, index: int) -> Path:
        """The folder of a part that is whole, and does not have its name yet."""
        return self.own / f"{index}.waiting"

    def _path(self, index: int, spool: str) -> Path:
        waiting = self._waiting(index)
        return waiting / spool if waiting.exists() else self._final_path(index, spool)

    def _final_path(self, index: int, spool: str) -> Path:
        if spool == "dropped":
            return self.own / f"{index}.dropped"
        rows = self.out / _part_name(index, len(self.plan.parts))
        return rows.with_suffix(".rejects.jsonl") if spool == "rejects" else rows


def _part_names(count: int) -> list[str]:
    return [_part_name(index, count) for index in range(count)]


def _part_name(index: int, count: int) -> str:
    # of one width, so that the names sort in the order of the input
    return f"part-{str(index).zfill(max(5, len(str(count - 1))))}.jsonl"


def _read(path: Path, kind: type[T]) -> T | None:
    newest = PLAN_VERSION if kind is Plan else FORMAT_VERSION
    return read_versioned(path, kind, newest, "write to another folder")
