"""Adds one part's summary to another."""

from collections.abc import Iterable

from opwright.runner.summary import Summary

_ROWS = ("rows_in", "rows_out", "dropped", "rejected")


def add_rows(total: Summary, part: Summary) -> None:
    total.unreadable += part.unreadable
    total.retryable += part.retryable
    add_to_operators(total, part, _ROWS)
    for notice in part.left_out:
        total.leave_out(notice)
    # "process", the weaker, sorts last
    total.isolation = max(filter(None, (total.isolation, part.isolation)), default=None)


def add_to_operators(total: Summary, part: Summary, figures: Iterable[str]) -> None:
    for ours, theirs in zip(total.operators, part.operators, strict=True):
        for name in figures:
            setattr(ours, name, getattr(ours, name) + getattr(theirs, name))
    total.add_up()
