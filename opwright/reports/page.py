"""Fills the page. Every value is escaped, and has its control characters spelled out."""

import base64
import hashlib
from collections.abc import Mapping
from pathlib import Path

from markupsafe import Markup

import opwright
from opwright.authoring.draft import Check
from opwright.authoring.events import Step
from opwright.authoring.result import result_of
from opwright.authoring.session import Session
from opwright.checking.changes import changes_of
from opwright.checking.evidence import Evidence
from opwright.checking.kinds.wording import describe_reach
from opwright.code.naming import name_of
from opwright.reports import cases
from opwright.reports.about import About
from opwright.store.catalog import references
from opwright.text import show
from opwright.views import html
from opwright.views.tables import change_table
from opwright.views.values import compared

_FOLDER = Path(__file__).parent
_ROWS_OPEN, _ROWS_MOST, _EXAMPLES_MOST = 10, 100, 30

_jinja = html.environment(_FOLDER)
_jinja.filters |= {"show": show, "reach": describe_reach}


def render_page(
    session: Session, about: About, remarks: Mapping[int, list[Check | Step]], stopped: str
) -> str:
    """`remarks` go by the number of their draft, and `stopped` says why the run ended early."""
    request, result = session.request, result_of(session)
    kept = session.draft if session.has_draft else None
    evidence = (kept and kept.check and kept.check.evidence) or Evidence()
    style = html.stylesheet() + (_FOLDER / "page.css").read_text(encoding="utf-8")
    reads = evidence.reads
    first, most = changes_of(evidence, _ROWS_OPEN), changes_of(evidence, _ROWS_MOST)
    examples = cases.of_examples(request.examples, evidence.examples, reads, _EXAMPLES_MOST)
    library, found = references(), result.disagreement
    return _jinja.get_template("page.html.j2").render(
        style=Markup(style),
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        version=opwright.__version__,
        request=request,
        about=about,
        result=result,
        stopped=stopped,
        title=request.target or name_of(result.operator_code) or "An operator",
        changes=most,
        first_rows=change_table(first.runs, reads),
        all_rows=change_table(most.runs, reads) if first.rows_left_out else None,
        examples=examples,
        examples_met=kept.check.examples_met if kept and kept.check else 0,
        questions=[
            (asked, cases.rows_view(asked.input, reads), cases.rows_view(asked.output, reads))
            for asked in result.questions
        ],
        disputed=found and cases.rows_view(found.input, reads),
        sides=found and compared(found.chosen, found.other),
        drafts=session.history.drafts,
        remarks=remarks,
        kept=kept,
        matched=[
            (name, library[name].description if name in library else "")
            for name in result.matched_operators
        ],
        seconds=sum(step.seconds for step in result.steps),
    )
