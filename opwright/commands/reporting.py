"""What `write` and `check` say of a run beside its result: what it was given, and what is next."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from opwright.authoring.session import Session
from opwright.commands.setup import Setup, can_be_reread, path_of
from opwright.data.files import DataFiles
from opwright.data.readers import Data
from opwright.errors import InputError
from opwright.models.config import resolve_model
from opwright.reports.about import About
from opwright.reports.recording import reporting_to
from opwright.storage import StrPath


@contextmanager
def reporting(command: str, session: Session, setup: Setup) -> Iterator[About]:
    """Writes the report, if one is wanted, with all that has been added to the `About` by then."""
    about = About(command, _data_name(setup.data), model="")
    # an operator that calls no model can be checked without one
    with suppress(InputError):
        about.model = resolve_model(setup.model, setup.api_base, setup.model_options).name
    with reporting_to(path_of(setup.report), session, about):
        yield about


def next_step(session: Session, setup: Setup, path: str | None) -> str:
    """For an operator that failed, whose file is `path`. Of a doubt, the proof gives the advice."""
    if not session.has_draft or session.draft.verdict != "failed":
        return ""
    if not path:
        return "Write it again with more repair rounds, a stronger model or a more exact request."
    words = [path]
    for file in _files(setup.data):
        words += ["--data", str(file)]
    check = session.draft.check
    missed = check and check.examples_met < len(session.request.examples)
    lead = "If the examples are right, have" if missed else "Have"
    return (
        f"{lead} a model repair it, or edit it and check it again. Add your other options.\n"
        f"  opwright fix {shlex.join(words)}\n  opwright check {shlex.join(words)}"
    )


def _files(data: Data | None) -> Sequence[StrPath]:
    """As a command would name them again."""
    if not isinstance(data, str | os.PathLike) or not can_be_reread(data):
        return []
    return data.parts if isinstance(data, DataFiles) else [data]


def _data_name(data: Data | None) -> str:
    if data is None:
        return "none given"
    return str(data) if isinstance(data, str | os.PathLike) else "rows from Python"
