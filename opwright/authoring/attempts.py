"""How an operator came about, in the form that outlasts its run in the cache."""

from opwright.authoring.session import Session
from opwright.store.write_cache import Attempt, Entry
from opwright.text import cut, first_line


def recalled_attempts(session: Session) -> list[Attempt]:
    """The earlier run's drafts, if this one ends on the code that the cache gave."""
    from_cache = session.has_draft and session.draft.origin == "cache"
    return list(session.history.recalled) if from_cache else []


def cache_entry(session: Session) -> Entry:
    drafts = session.history.drafts.values()
    attempts = [
        Attempt(
            **draft.model_dump(include={"number", "parent", "origin", "code", "reason"}),
            verdict=draft.verdict,
            error=cut(first_line(draft.check.error if draft.check else ""), 300),
        )
        for draft in drafts
        if len(drafts) > 1
    ]
    return Entry(operator_code=session.draft.code, attempts=recalled_attempts(session) or attempts)
