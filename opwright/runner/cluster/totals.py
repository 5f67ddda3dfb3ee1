"""Adds one part's summary to another."""

from opwright.runner.summary import Summary

_ROWS = ("rows_in", "rows_out", "dropped", "rejected")


def add_rows(total: Summary, part: Summary) -> None:
    total.unreadable += part.unreadable
    total.retryable += part.retryable
    for ours, theirs in zip(total.operators, part.operators, strict=True):
        for name in _ROWS:
            setattr(ours, name, getattr(ours, name) + getattr(theirs, name))
    total.add_up()
    for notice in part.left_out:
        total.leave_out(notice)
    # "process", the weaker, sorts last
    total.isolation = max(filter(None, (total.isolation, part.isolation)), default=None)


def add_usage(total: Summary, part: Summary) -> None:
    for ours, theirs in zip(total.operators, part.operators, strict=True):
        ours.add_usage(theirs)
    total.add_up()
