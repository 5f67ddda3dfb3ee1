"""Keeps an operator that did not pass, marked as such, so that no work is lost."""

from pathlib import Path

from opwright.code.wrapping import class_name
from opwright.state import State
from opwright.storage import home, write_atomically
from opwright.text import digest


def draft_path(out: Path) -> Path:
    return out.with_name(f"{out.stem}.draft.py")


def keep_draft(state: State) -> Path | None:
    """Beside the output, or in Opwright's own folder when there is none."""
    if state.success or not state.operator_code:
        return None
    name = f"{class_name(state.target)}-{digest(state.target)[:6]}.py"
    path = draft_path(Path(state.output_path) if state.output_path else home() / "drafts" / name)
    write_atomically(
        path, f"{state.operator_code.rstrip()}\n\n# a draft: its verdict was {state.verdict}\n"
    )
    return path
