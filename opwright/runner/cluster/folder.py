"""The output folder. Only the command names a part, and only once a node has written all of it."""

import fcntl
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from opwright.data.files import PARTS_PLAN, PARTS_SUMMARY, extension
from opwright.data.formats import BY_EXTENSION
from opwright.errors import InputError
from opwright.runner.checkpoint import Identity
from opwright.runner.cluster.parts import Part
from opwright.runner.cluster.task import Attempt
from opwright.runner.summary import Summary
from opwright.runner.workspace import SPOOLS
from opwright.storage import require_writable, write_atomically

FORMAT_VERSION = 1
# named so that the folder can be given as --data, which passes over this and the rejects
_STATE, _PLAN = PARTS_PLAN.parts
_PART = re.compile(r"part-\d{5,}(\.rejects)?\.jsonl")

T = TypeVar("T")
# files are deleted under it, so it may lead nowhere else
_Name = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{32}$")]


class Plan(msgspec.Struct):
    identity: Identity
    model: str
    # the folder beside the plan that holds its receipts, journals and dropped rows
    name: _Name = msgspec.field(default_factory=lambda: uuid.uuid4().hex)
    parts: list[Part] = []
    version: int = FORMAT_VERSION


class _Receipt(msgspec.Struct):
    summary: Summary
    sizes: dict[str, int]
    version: int = FORMAT_VERSION


class _Versioned(msgspec.Struct):
    version: int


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
    matched = not data.exists() and _leads_to(
        data.resolve().parts, (*home.parts, "part-00000.jsonl")
    )
    if matched or home.is_relative_to(data.resolve()):
        raise InputError(f"{out} lies in the data, so it would be read as data. Write elsewhere.")
    ours = (out / _STATE / _PLAN).exists() or (out / PARTS_SUMMARY).exists()
    if not ours and any(_PART.fullmatch(path.name) for path in out.glob("part-*")):
        raise InputError(
            f"{out} holds parts that no known run wrote. Delete them, or write to another folder."
        )


def _leads_to(pattern: tuple[str, ...], path: tuple[str, ...]) -> bool:
    """Whether a glob matches the path, or a folder above it."""
    if not pattern or not path:
        return not pattern
    if pattern[0] == "**":
        return _leads_to(pattern[1:], path) or _leads_to(pattern, path[1:])
    return fnmatchcase(path[0], pattern[0]) and _leads_to(pattern[1:], path[1:])


@contextmanager
def open_folder(out: Path, fresh: Plan, resume: bool) -> Iterator["Folder"]:
    state, existed = out / _STATE, out.exists()
    state.mkdir(parents=True, exist_ok=True)
    with (state / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                "Another run is writing the same output. Wait for it to end."
            ) from None
        folder = Folder(out, fresh, resume)
        try:
            yield folder
        finally:
            folder.tidy()
            if not (state / _PLAN).exists():
                shutil.rmtree(state, ignore_errors=True)
                with suppress(OSError):
                    if not existed:
                        out.rmdir()


class Folder:
    def __init__(self, out: Path, fresh: Plan, resume: bool) -> None:
        self.out, self._state = out, (out / _STATE).absolute()
        self.plan, saved = fresh, _read(self._state / _PLAN, Plan)
        # of the whole output that is here already
        self.earlier = _read(out / PARTS_SUMMARY, Summary)
        self._saved_name, self._swept = saved and saved.name, False
        change = fresh.identity.differs_from(saved.identity) if saved else ""
        if resume and change:
            raise InputError(f"Cannot resume: {change} changed. Leave out --resume to start again.")
        # answers that an unfinished run has paid for are kept, and they go by its parts
        paid = saved and saved.model == fresh.model and any(self._own(saved).glob("*.sqlite"))
        if saved and not change and (resume or paid):
            self.plan = msgspec.structs.replace(fresh, name=saved.name, parts=saved.parts)
        self.own, self.staging = self._own(self.plan), self._state / uuid.uuid4().hex
        self.tidy()
        if not (resume and saved and saved.identity == fresh.identity):
            for receipt in self.own.glob("*.json"):
                receipt.unlink()
        self.own.mkdir(exist_ok=True)
        self.staging.mkdir()
        found = ((index, self._finished(index)) for index in range(len(self.plan.parts)))
        self.finished = {index: summary for index, summary in found if summary}
        if self.plan.parts:
            self.begin(self.plan.parts)

    def begin(self, parts: list[Part]) -> None:
        self.plan.parts = parts
        write_atomically(self._state / _PLAN, msgspec.json.encode(self.plan).decode())
        self._saved_name = self.plan.name

    def commit(self, attempt: Attempt) -> None:
        """The rows go after their rejects, and the receipt after both."""
        self._sweep()
        sizes = {name: (attempt.folder / name).stat().st_size for name in SPOOLS}
        for name in ("dropped", "rejects", "rows"):
            if sizes[name] or name == "rows":
                (attempt.folder / name).replace(self._path(attempt.index, name))
        receipt = msgspec.json.encode(_Receipt(attempt.summary, sizes)).decode()
        write_atomically(self.own / f"{attempt.index}.json", receipt)
        shutil.rmtree(attempt.folder, ignore_errors=True)

    def gather(self, spool: str, target: Path) -> None:
        """All the parts' rejects, or dropped rows, as one file."""
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        whole = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            with whole.open("wb") as joined:
                for index in range(len(self.plan.parts)):
                    if (path := self._path(index, spool)).exists():
                        with path.open("rb") as piece:
                            shutil.copyfileobj(piece, joined)
                joined.flush()
                os.fsync(joined.fileno())
            whole.replace(target)
        finally:
            whole.unlink(missing_ok=True)

    def finish(self, summary: Summary) -> None:
        self._sweep()
        names = [self._path(index, "rows").name for index in range(len(self.plan.parts))]
        record = {"version": FORMAT_VERSION, **asdict(summary), "parts": names}
        write_atomically(self.out / PARTS_SUMMARY, json.dumps(record, indent=2) + "\n")
        for journal in () if summary.retryable else self.own.glob("*.sqlite*"):
            journal.unlink(missing_ok=True)

    def abandon(self) -> None:
        """Forget a run that has been refused, unless the folder holds something of worth."""
        if not (self.earlier or any(self.out.glob("part-*")) or any(self.own.glob("*.sqlite"))):
            (self._state / _PLAN).unlink(missing_ok=True)
            self._saved_name = None

    def tidy(self) -> None:
        """Remove the attempts, and what belongs to a plan that has been replaced."""
        for path in self._state.iterdir():
            if path.is_dir() and path.name != self._saved_name:
                shutil.rmtree(path, ignore_errors=True)

    def _sweep(self) -> None:
        """An earlier output stays until there is something to put in its place."""
        if self._swept:
            return
        self._swept = True
        (self.out / PARTS_SUMMARY).unlink(missing_ok=True)
        kept = {self._path(index, name).name for index in self.finished for name in SPOOLS}
        parts = [path for path in self.out.glob("part-*") if _PART.fullmatch(path.name)]
        for path in (*parts, *self.own.glob("*.dropped")):
            if path.name not in kept:
                path.unlink()

    def _finished(self, index: int) -> Summary | None:
        receipt = _read(self.own / f"{index}.json", _Receipt)
        if not receipt or receipt.summary.retryable or not self._path(index, "rows").exists():
            return None
        paths = {name: self._path(index, name) for name in SPOOLS}
        sizes = {name: path.stat().st_size if path.exists() else 0 for name, path in paths.items()}
        return receipt.summary if sizes == receipt.sizes else None

    def _own(self, plan: Plan) -> Path:
        return self._state / plan.name

    def _path(self, index: int, spool: str) -> Path:
        if spool == "dropped":
            return self.own / f"{index}.dropped"
        # of one width, so that the names sort in the order of the input
        number = str(index).zfill(max(5, len(str(len(self.plan.parts) - 1))))
        ending = ".rejects.jsonl" if spool == "rejects" else ".jsonl"
        return self.out / f"part-{number}{ending}"


def _read(path: Path, kind: type[T]) -> T | None:
    if not path.exists():
        return None
    try:
        content = path.read_bytes()
        if msgspec.json.decode(content, type=_Versioned).version > FORMAT_VERSION:
            raise InputError(f"{path} is from a newer Opwright. Upgrade, or write elsewhere.")
        return msgspec.json.decode(content, type=kind)
    except msgspec.DecodeError as error:
        raise InputError(
            f"{path} is damaged ({error}). Delete the output folder to start again."
        ) from None
