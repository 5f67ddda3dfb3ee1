"""Keeps a draft that did not become the result, marked as such, so that no work is lost."""

import re
from pathlib import Path

from opwright.authoring.session import Session
from opwright.code.naming import name_from
from opwright.errors import InputError, OpwrightError
from opwright.models.activity import listener
from opwright.storage import home
from opwright.store.notes import save_operator
from opwright.text import digest


def draft_path(out: Path) -> Path:
    return out.with_name(f"{out.stem}.draft.py")


def draft_places(session: Session) -> list[Path]:
    """Beside the output if there is one, and then in Opwright's own folder."""
    target, out = session.request.target, session.request.output_path
    own = draft_path(home() / "drafts" / f"{name_from(target) or 'Draft'}-{digest(target)[:6]}.py")
    return [draft_path(Path(out)), own] if out else [own]


def write_draft(session: Session, path: Path, unfinished: bool) -> None:
    """With its notes, so that `check` and `fix` can take it up."""
    kind = "a draft, unfinished" if unfinished else "a draft"
    code = f"{session.draft.code.rstrip()}\n\n# {kind}: its verdict was {session.draft.verdict}\n"
    save_operator(path, code, session.notes())


def without_verdict(code: str) -> str:
    """A kept draft as it was before `write_draft` marked it."""
    return re.sub(r"\n# a draft(, unfinished)?: its verdict was \w+\n\Z", "", code)


def keep_draft(session: Session, unfinished: bool = False) -> str | None:
    """Where it was kept, if there is any code to keep."""
    if not session.has_draft or not session.draft.code:
        return None
    *preferred, last_resort = draft_places(session)
    for path in preferred:
        try:
            write_draft(session, path, unfinished)
        except InputError:
            continue
        return str(path)
    write_draft(session, last_resort, unfinished)
    return str(last_resort)


def keep_after(error: BaseException, session: Session) -> str | None:
    """Keeps the draft of a run that stopped short, even one that passed, and says where."""
    try:
        path = keep_draft(session, unfinished=True)
    except InputError as problem:
        # raising would hide the error that ended the run
        listener.get().notice(f"The draft could not be kept. {problem}")
        return None
    if path:
        tell_after(error, f"The draft so far is in {path}.")
    return path


def tell_after(error: BaseException, advice: str) -> None:
    """In the error's own message, if it is one that users are shown."""
    if isinstance(error, OpwrightError):
        error.args = (f"{error}\n{advice}",)
    else:
        listener.get().notice(advice)
