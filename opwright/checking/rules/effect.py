"""A run that changes nothing, or lets nothing through, shows nothing."""

from collections.abc import Iterator

from opwright.checking.evidence import Run, is_blank
from opwright.checking.facts import Facts, Finding, doubt, warning
from opwright.text import show

_NEARLY_ALL = 0.9
_SHOWS_AN_EFFECT = {
    "FilterOperator": "a row that it should drop",
    "ExpandOperator": "a row that it should split, change or drop",
    "StreamOperator": "a list of rows that it should change, drop or reorder",
}


def no_effect(facts: Facts) -> Iterator[Finding]:
    evidence = facts.evidence
    is_filter = evidence.base == "FilterOperator"
    seen = "the sample or the examples" if facts.examples else "the sample"
    if not any(run.after for run in evidence.finished + evidence.examples):
        wanted = "a row that it should keep" if is_filter else "a row that should give some"
        proof = f"No row came out, which shows nothing. Add an example of {wanted}."
        yield doubt(f"No row came out of {seen}.", proof)
    elif not _had_an_effect(facts) and _only_validates(facts):
        yield doubt(
            "It had no effect, other than to set rows aside: every other row came out unchanged.",
            "It only set rows aside. If that is all it should do, add an example of a row that "
            "should come through as it is.",
        )
    elif not _had_an_effect(facts):
        wanted = _SHOWS_AN_EFFECT.get(evidence.base, "a row that it should change")
        tried = (
            "every row of the sample, every example"
            if facts.examples
            else "every row of the sample"
        )
        yield doubt(
            f"It had no effect: {tried} and every probe came out unchanged.",
            f"It ran clean, but that shows nothing. Add an example of {wanted}.",
        )
    elif not any(run.after for run in evidence.finished):
        yield warning("No row of the sample came out: only the examples show any that do.")
    elif not any(run.changed or run.set_aside for run in _widest(facts)):
        yield warning("It left every row of the sample as it was.")
    elif not facts.examples and evidence.base != "StreamOperator":
        dropped, total = sum(not run.after for run in evidence.finished), len(evidence.finished)
        if dropped >= _NEARLY_ALL * total:
            yield warning(f"Nearly all rows were dropped: {dropped} of {total}.")


def blind_prompt(facts: Facts) -> Iterator[Finding]:
    if prompt := facts.evidence.blind_prompt:
        yield doubt(
            "The model never sees the row: every row sent the same prompt, "
            f"{show(prompt, 200)}. Put the row's text into the prompt.",
            "Its model is asked the same for every row, so the answers say nothing about them. "
            "Name in the request the field that the model should read.",
        )


def _widest(facts: Facts) -> list[Run]:
    """A sample may well lack the repeats that a stream removes from all the data."""
    return [*facts.evidence.sample, *filter(None, [facts.evidence.whole])]


def _had_an_effect(facts: Facts) -> bool:
    evidence = facts.evidence
    probes = [run for run in evidence.probes if not _only_swaps_blanks(run)]
    if any(run.changed for run in evidence.finished + evidence.examples + probes):
        return True
    # one that only validates: its examples say that good rows pass, and none can say "set aside"
    return bool(facts.examples) and _only_validates(facts)


def _only_validates(facts: Facts) -> bool:
    evidence = facts.evidence
    return evidence.base != "FilterOperator" and any(run.set_aside for run in evidence.sample)


def _only_swaps_blanks(run: Run) -> bool:
    """`row.get("text") or ""` turns a probe's null into "", whether or not the rest works."""
    return len(run.before) == len(run.after) and all(
        old.keys() == new.keys()
        and all(v == old[k] or is_blank(v) and is_blank(old[k]) for k, v in new.items())
        for old, new in zip(run.before, run.after, strict=True)
    )
