"""The loop. The DataGenFlow template is this, unrolled, with one candidate and no cache."""

from opwright.errors import ModelError
from opwright.state import MAX_DEBUG_ROUNDS
from opwright.text import count
from opwright.workflows.graph import BaseNode, BaseWorkflow
from opwright.workflows.nodes import (
    ExecuteNode,
    InjectNode,
    MatchNode,
    RewriteNode,
    WriteNode,
    needs_repair,
)
from opwright.workflows.run import Run, work_of


class AutoWorkflow(BaseWorkflow):
    """Write, check, and repair until it passes or the rounds are spent."""

    def define_graph(self) -> None:
        self.start_node = writing_loop(self.config.candidates)


def writing_loop(candidates: int, *then: BaseNode) -> BaseNode:
    """Gives its first node. `then` follows, with the best draft in the state, passed or not."""
    match, recall, recheck = _MatchAndLookUp(), _Recall(), ExecuteNode()
    write, inject, execute = WriteNode(max_visits=candidates), InjectNode(), ExecuteNode()
    rewrite, compare = RewriteNode(max_visits=MAX_DEBUG_ROUNDS * candidates), _Compare(candidates)

    # one remembered draft would stand in for all the candidates
    match.set_output_nodes(recall.when(lambda run: candidates == 1 and _is_cached(run)), write)
    recall.set_output_nodes(recheck)
    recheck.set_output_nodes(write.when(lambda run: not run.state.success), *then)

    write.set_output_nodes(inject)
    inject.set_output_nodes(execute)
    execute.set_output_nodes(
        rewrite.when(needs_repair), compare.when(lambda run: candidates > 1), *then
    )
    rewrite.set_output_nodes(execute)
    compare.set_output_nodes(write.when(lambda run: not work_of(run).candidates.closed), *then)
    write.fallback = execute.fallback = rewrite.fallback = compare.when(_can_do_without)
    return match


class _MatchAndLookUp(MatchNode):
    async def execute(self, run: Run) -> str:
        said, work = await super().execute(run), work_of(run)
        if work.cache:
            await work.cache.look_up(work.state, work.context)
        return said


class _Recall(BaseNode):
    name = "cache"

    async def execute(self, run: Run) -> str:
        cache = work_of(run).cache
        run.set_code(cache.found if cache else "")
        return count(len(run.state.operator_code.splitlines()), "line")


class _Compare(BaseNode):
    """Ends a candidate, and leaves the best one so far in the state."""

    name = "compare"

    def __init__(self, wanted: int) -> None:
        self._wanted = wanted

    async def execute(self, run: Run) -> str:
        work = work_of(run)
        candidates = work.candidates
        if run.error:
            run.warn(f"Candidate {work.fresh_drafts} was not finished. {run.error}")
            candidates.closed = True
        else:
            await candidates.add(work.state, work.context)
            candidates.closed |= work.fresh_drafts == self._wanted
        work.state = candidates.best.state
        work.set_aside = None if candidates.closed else work.state
        return candidates.summary()


def _is_cached(run: Run) -> bool:
    cache = work_of(run).cache
    return bool(cache and cache.found)


def _can_do_without(run: Run) -> bool:
    """A model that fails in a further candidate must not cost the user one that passed."""
    earlier = work_of(run).set_aside
    return isinstance(run.error, ModelError) and bool(earlier and earlier.success)
