"""Fills the page. Every value is escaped, and has its control characters spelled out."""

import base64
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

import opwright
from opwright.authoring.draft import Check
from opwright.authoring.events import Step
from opwright.authoring.result import result_of
from opwright.authoring.session import Session
from opwright.checking import changes
from opwright.checking.matching import miss
from opwright.code.fields import fields_read
from opwright.code.naming import name_of
from opwright.reports import listings
from opwright.store.catalog import references
from opwright.text import count, cut, printable, show

_FOLDER = Path(__file__).parent
_ROWS_OPEN, _ROWS_MOST, _EXAMPLES_MOST = 6, 100, 30


def _as_text(value: Any) -> Any:
    return printable(value) if type(value) is str else value


_jinja = Environment(
    loader=FileSystemLoader(_FOLDER),
    autoescape=True,
    finalize=_as_text,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_jinja.filters |= {"count": count, "cut": cut, "show": show, "number": "{:,}".format}
_jinja.globals |= {"listing": listings.listing, "diff": listings.diff}


def render_page(session: Session, remarks: Mapping[int, list[Check | Step]], stopped: str) -> str:
    """`remarks` go by the number of their draft, and `stopped` says why the run ended early."""
    request, result = session.request, result_of(session)
    kept = session.draft if session.has_draft else None
    evidence = kept.check.evidence if kept and kept.check else None
    style = (_FOLDER / "page.css").read_text(encoding="utf-8")
    runs = changes.runs_of(evidence) if evidence else []
    reads = fields_read(result.operator_code, request.options).names
    first = changes.telling(runs, _ROWS_OPEN)
    rest = [at for at in changes.telling(runs, _ROWS_MOST) if at not in first]
    library, found = references(), result.disagreement
    tried = zip(request.examples, evidence.examples if evidence else [], strict=False)
    examples = [(n, example, miss(example, run)) for n, (example, run) in enumerate(tried, 1)]
    return _jinja.get_template("page.html.j2").render(
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        version=opwright.__version__,
        request=request,
        command="write" if session.history.matches else "check",
        result=result,
        stopped=stopped,
        title=request.target or name_of(result.operator_code) or "An operator",
        tally=changes.tally(runs),
        first_rows=[changes.row_change(runs[at], reads) for at in first],
        other_rows=[changes.row_change(runs[at], reads) for at in rest],
        rows_left_out=len(runs) - len(first) - len(rest),
        # those that it missed come first
        examples=sorted(examples, key=lambda example: not example[2])[:_EXAMPLES_MOST],
        examples_met=sum(not difference for *_, difference in examples),
        sides=found and changes.marked(found.chosen, found.other),
        drafts=session.history.drafts,
        remarks=remarks,
        kept=kept,
        matched=[
            (name, library[name].description if name in library else "")
            for name in result.matched_operators
        ],
        seconds=sum(step.seconds for step in result.steps),
    )
