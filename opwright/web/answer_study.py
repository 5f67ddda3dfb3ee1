"""Completes the answers that were just given: their lines, needed fields and what they rule out."""

import asyncio
from dataclasses import replace
from pathlib import Path

from opwright.authoring.answers import as_fields, key_of
from opwright.authoring.session import Session
from opwright.data.examples import Answer, SetAside
from opwright.web import folder
from opwright.web.dataset import Dataset


def note_line(session: Session, dataset: Dataset, answer: Answer, line: int) -> None:
    """The page knows where the row is, so the file need not be searched for it."""
    # a list of rows is expected exactly, so it is never given its whole row back
    is_of_one_row = isinstance(answer, SetAside) or not isinstance(answer.output, list)
    if is_of_one_row and _written_on(session) == dataset.path:
        session.history.answers.lines[key_of(answer)] = line


async def study_new_answers(session: Session, dataset: Dataset) -> None:
    """It calls no model. It outlasts a cancellation, as an answer is new only once."""
    study = asyncio.create_task(_study(session, dataset))
    try:
        await asyncio.shield(study)
    except asyncio.CancelledError:
        await study
        raise


async def _study(session: Session, dataset: Dataset) -> None:
    written_on = _written_on(session)
    to_search = None if written_on == dataset.path else written_on
    context = replace(session.context, data_path=to_search)
    studied = await session.history.answers.study(session.request, context, session.draft.code)
    session.change(**as_fields(studied))


def _written_on(session: Session) -> Path | None:
    """If that file is one that the page may read."""
    try:
        return folder.inside(path) if (path := session.context.data_path) else None
    except folder.OutsideError:
        return None
