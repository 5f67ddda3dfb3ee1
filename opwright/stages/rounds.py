"""When the loop goes round again."""

from opwright.state import State


def repair_is_due(state: State) -> bool:
    if not state.need_debug or state.debug_rounds >= state.max_debug_rounds:
        return False
    # the editor would not read the repair
    if state.write_state.sent_back >= state.max_reviews:
        return False
    # a right operator can be inconclusive, so more than one repair would only invite a wrong one
    return state.verdict == "failed" or (
        state.verdict == "inconclusive" and not state.write_state.doubt_repaired
    )
