"""How often the operator is right: `python -m benchmarks.quality TASKS.jsonl RESULTS.jsonl`.

A run with two candidates passes through the first call and the default loop, so the drafts at
those points are scored too, in place of two more runs of `opwright eval`. The model is the
configured one. Results are appended as they come, and a second start goes on from them.
"""

import argparse
import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from opwright import BaseHook, BaseNode, BaseWorkflow, ExecuteNode, MatchNode, Run, Step
from opwright.authoring.steps.prompting import write_messages
from opwright.authoring.steps.worked_answers import Chosen
from opwright.authoring.steps.write import read_answer
from opwright.evaluation.one_task import run_task
from opwright.evaluation.scoring import score
from opwright.evaluation.settings import Settings
from opwright.evaluation.tasks import Task, read_tasks
from opwright.models.usage import Usage
from opwright.workflows.run import session_of

BARE, ONE, LOOP, TWO = "Asked once, no references", "One call", "Default loop", "`--candidates 2`"


class Point(BaseModel):
    id: str
    design: str
    solved: bool
    success: bool
    # whether any draft so far got a hint
    hinted: bool
    usage: Usage
    seconds: float
    operator_code: str
    problem: str | None


@dataclass
class Scorer(BaseHook):
    task: Task
    last: str
    points: dict[str, Point] = field(default_factory=dict)

    async def before_node(self, run: Run, node: BaseNode) -> None:
        # the first candidate has ended when another is begun, or when they are compared
        if node.name in ("write", "compare") and ONE in self.points and LOOP not in self.points:
            await self._score(run, LOOP)

    async def after_node(self, run: Run, node: BaseNode, step: Step) -> None:
        if node.name == "execute" and ONE not in self.points and self.last == TWO:
            await self._score(run, ONE)

    async def after_run(self, run: Run) -> None:
        await self._score(run, self.last)

    async def _score(self, run: Run, design: str) -> None:
        scored = await score(run.state.operator_code, self.task)
        self.points[design] = Point(
            id=self.task.id,
            design=design,
            solved=scored.solved,
            success=run.state.success,
            hinted=any(draft.check and draft.check.hint for draft in session_of(run).drafts),
            usage=sum((step.usage for step in run.steps), Usage()),
            seconds=sum(step.seconds for step in run.steps),
            operator_code=run.state.operator_code,
            problem=run.state.error or (scored.first_wrong.problem if scored.first_wrong else None),
        )


class AskOnce(BaseNode):
    async def execute(self, run: Run) -> None:
        session = session_of(run)
        request, context, matches = session.request, session.context, session.history.matches
        assert matches
        messages = await write_messages(request, context, matches, Chosen([], [], []))
        reply = await context.chat.complete(messages, until_code_ends=True)
        run.set_code(read_answer(reply, request, matches).draft.code)


class Bare(BaseWorkflow):
    def define_graph(self) -> None:
        self.start_node, ask = MatchNode(), AskOnce()
        self.start_node.set_output_nodes(ask)
        ask.set_output_nodes(ExecuteNode())


class BareSettings(Settings):
    def workflow_for(self, task: Task) -> BaseWorkflow:
        return Bare()


async def measure(tasks: list[Task], results: Path, designs: list[str]) -> None:
    settings = {TWO: Settings(config={"candidates": 2}), BARE: BareSettings(need_debug=False)}
    done = {(point.id, point.design) for point in read_points(results)}
    for design in designs:
        for task in (task for task in tasks if (task.id, design) not in done):
            scorer = Scorer(task, design)
            result = await run_task(task, settings[design], [scorer])
            with results.open("a", encoding="utf-8") as file:
                file.writelines(point.model_dump_json() + "\n" for point in scorer.points.values())
            print(f"{design}: {task.id} {result.hidden_right}/{result.hidden}", flush=True)


def read_points(path: Path) -> list[Point]:
    lines = path.read_bytes().splitlines() if path.exists() else []
    return [Point.model_validate_json(line) for line in lines]


def report(points: list[Point]) -> None:
    print("| | Solved | Overclaimed | Given a hint (solved) | Calls | In | Out | s |")
    for design in (BARE, ONE, LOOP, TWO):
        if own := [point for point in points if point.design == design]:
            wrong = [point for point in own if point.success and not point.solved]
            usage, tasks = sum((point.usage for point in own), Usage()), len(own)
            cells = [
                design,
                f"{sum(point.solved for point in own)} of {tasks}",
                str(len(wrong)),
                f"{sum(p.hinted for p in own)} ({sum(p.hinted and p.solved for p in own)})",
                f"{usage.calls / tasks:.1f}",
                f"{(usage.input_tokens + usage.cached_tokens) / tasks:,.0f}",
                f"{usage.output_tokens / tasks:,.0f}",
                f"{sum(point.seconds for point in own) / tasks:.0f}",
            ]
            print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--only", choices=["bare", "loop"], help="leave out the other run")
    arguments = parser.parse_args()
    designs = {"bare": [BARE], "loop": [TWO], None: [TWO, BARE]}[arguments.only]
    asyncio.run(measure(read_tasks(arguments.tasks), arguments.results, designs))
    report(read_points(arguments.results))


if __name__ == "__main__":
    main()
