"""A stream that says that its rows can be split up must give the same rows when they are."""

from collections import Counter
from collections.abc import Iterator

from opwright.checking.facts import Facts, Finding, failure, warning
from opwright.text import canonical, count, cut, show


def false_partitions(facts: Facts) -> Iterator[Finding]:
    if not (split := facts.evidence.split):
        return
    claim = f"partition_by = {show(split.fields, 200)}" if split.fields else "linked_by"
    if split.whole and split.apart:
        if split.apart.fault:
            result = f"it fails: {cut(split.apart.fault.message, 200)}"
        else:
            whole, apart = (Counter(map(canonical, r.after)) for r in (split.whole, split.apart))
            lacking = whole - apart
            row = next(iter(lacking or apart - whole))
            result = (
                f"it gives {count(apart.total(), 'row')} instead of {whole.total():,}, "
                f"{'without' if lacking else 'with'} {cut(row, 200)}"
            )
        yield failure(
            f"Its {claim} does not hold. On {split.whole.label}, split up that way, {result}\n"
            "Rows that it lets be split must never affect each other. Correct it, or remove it.",
            "On large data it would be split up and give other rows, so do not use it.",
        )
    elif split.gives_at_end:
        yield warning(
            f"With {claim}, large data is run in partitions, and these rows then come one "
            "partition after another. If their order matters, sort them in a later step."
        )
