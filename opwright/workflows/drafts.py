"""Keeps an operator that did not pass, marked as such, so that no work is lost."""

from pathlib import Path

from opwright.code.wrapping import class_name
from opwright.errors import OpwrightError
from opwright.models.activity import listener
from opwright.notes import Notes, save_operator
from opwright.state import State
from opwright.storage import home, write_atomically
from opwright.text import digest


def draft_path(out: Path) -> Path:
    return out.with_name(f"{out.stem}.draft.py")


def keep_draft(state: State, unfinished: bool = False, notes: Notes | None = None) -> Path | None:
    """Beside the output, or in Opwright's own folder when there is none."""
    if (state.success and not unfinished) or not state.operator_code:
        return None
    name = f"{class_name(state.target)}-{digest(state.target)[:6]}.py"
    path = draft_path(Path(state.output_path) if state.output_path else home() / "drafts" / name)
    mark = f"a draft{', unfinished' * unfinished}: its verdict was {state.verdict}"
    code = f"{state.operator_code.rstrip()}\n\n# {mark}\n"
    if notes:
        save_operator(path, code, notes)
    else:
        write_atomically(path, code)
    return path


def keep_after(error: BaseException, state: State, notes: Notes | None = None) -> None:
    """Keeps the draft of a run that stopped short, even one that passed, and says where."""
    if path := keep_draft(state, unfinished=True, notes=notes):
        where = f"The draft so far is in {path}."
        if isinstance(error, OpwrightError):
            error.args = (f"{error}\n{where}",)
        else:
            listener.get().notice(where)
