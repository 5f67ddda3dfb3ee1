"""Keeps an operator that did not pass, marked as such, so that no work is lost."""

from pathlib import Path

from opwright.code.wrapping import class_name
from opwright.errors import InputError, OpwrightError
from opwright.models.activity import listener
from opwright.state import State
from opwright.storage import home, write_atomically
from opwright.store.notes import Notes, save_operator
from opwright.text import digest


def draft_path(out: Path) -> Path:
    return out.with_name(f"{out.stem}.draft.py")


def keep_draft(state: State, unfinished: bool = False, notes: Notes | None = None) -> Path | None:
    """Beside the output, or in Opwright's own folder when there is none or it takes no file."""
    if (state.success and not unfinished) or not state.operator_code:
        return None
    path, code = place_of(state), marked(state, unfinished)
    try:
        if notes:
            save_operator(path, code, notes)
        else:
            write_atomically(path, code)
    except InputError:
        if not state.output_path:
            raise
        return keep_draft(state.model_copy(update={"output_path": None}), unfinished, notes)
    return path


def place_of(state: State) -> Path:
    name = f"{class_name(state.target)}-{digest(state.target)[:6]}.py"
    return draft_path(Path(state.output_path) if state.output_path else home() / "drafts" / name)


def marked(state: State, unfinished: bool) -> str:
    mark = f"a draft{', unfinished' * unfinished}: its verdict was {state.verdict}"
    return f"{state.operator_code.rstrip()}\n\n# {mark}\n"


def keep_after(error: BaseException, state: State, notes: Notes | None = None) -> None:
    """Keeps the draft of a run that stopped short, even one that passed, and says where."""
    try:
        path = keep_draft(state, unfinished=True, notes=notes)
    except InputError as problem:
        # raising would hide the error that ended the run
        listener.get().notice(f"The draft could not be kept. {problem}")
        return
    if path:
        where = f"The draft so far is in {path}."
        if isinstance(error, OpwrightError):
            error.args = (f"{error}\n{where}",)
        else:
            listener.get().notice(where)
