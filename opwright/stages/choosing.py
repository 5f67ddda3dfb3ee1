"""Chooses the worked answers that a prompt may show, and the operators that it may offer."""

from dataclasses import dataclass

from opwright.library.builtin import Reference
from opwright.library.demonstration import Demonstration, demonstrate
from opwright.library.primers import primers, reasoned_primers
from opwright.library.ranking import close_matches, needs_a_model
from opwright.state import State
from opwright.store.catalog import references
from opwright.store.reuse import one_line
from opwright.text import printable

_SHORT_CHARACTERS = 450


@dataclass(frozen=True)
class Chosen:
    fixed: list[Demonstration]
    # each with its base, the best first
    matches: list[tuple[Demonstration, str]]
    offered: list[Reference]

    @property
    def reasons(self) -> bool:
        return any(primer.reasoning for primer in self.fixed)


def choose(state: State, second_try: bool) -> Chosen:
    library, base = references(), state.write_state.base
    matched = [library[name] for name in state.matched_operators if name in library]
    shown = [(_demonstration(reference, state.language), reference) for reference in matched]
    # the fixed answers are all plain code, and would talk a small model out of calling one
    if not state.examples or needs_a_model(state.target, library):
        return Chosen([], [(answer, r.base) for answer, r in shown], matched)
    # examples settle the base and the format, and then a loose match only misleads
    close = close_matches(state.target, library)
    return Chosen(
        (reasoned_primers(base) if second_try else []) or primers(base),
        [(answer, r.base) for answer, r in shown if r.name in close and _worth_showing(answer, r)],
        [reference for reference in matched if reference.name in close],
    )


def _worth_showing(answer: Demonstration, reference: Reference) -> bool:
    """A small model copies a long reference where it should adapt it, and examples say more."""
    only_way_to_know = reference.path is not None or "llm_serving" in answer.code
    return only_way_to_know or len(answer.code) <= _SHORT_CHARACTERS


def _demonstration(reference: Reference, language: str) -> Demonstration:
    if reference.path is None:
        return demonstrate(reference, language)
    # the user's own may have any shape, so it is shown whole. its examples are not: they may be
    # real rows of another project, which were never meant for this request's model
    code = printable(reference.source).strip() + "\n"
    return Demonstration(one_line(reference.requests[0], 300), [], code)
