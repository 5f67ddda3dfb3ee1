"""opwright eval"""

import argparse
from pathlib import Path

from opwright.blocking import wait_for
from opwright.cli import arguments as shared
from opwright.cli.arguments import add_embedding_model
from opwright.cli.output import describe_usage, print_json
from opwright.cli.progress import showing_progress
from opwright.commands.setup import Setup
from opwright.commands.workflow_names import WORKFLOWS
from opwright.evaluation.results import TaskResult, total
from opwright.evaluation.running import Evaluation, Progress, evaluate
from opwright.evaluation.settings import Settings
from opwright.evaluation.tasks import Task
from opwright.text import count, cut, printable, show


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tasks", metavar="TASKS.jsonl", help="requests, with hidden cases")
    parser.add_argument(
        "--task", action="append", default=[], metavar="ID", help="run only this one; repeatable"
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE.json", help="the results (default: under OPWRIGHT_HOME)"
    )
    parser.add_argument("--resume", action="store_true", help="skip the tasks that have a result")
    add_embedding_model(parser)
    shared.add_json(parser)
    group = parser.add_argument_group("the workflow")
    names = ", ".join(name for name in WORKFLOWS if name != "interactive")
    group.add_argument(
        "--workflow", default="auto", metavar="NAME", help=f"{names} (default: auto)"
    )
    group.add_argument(
        "--candidates", type=int, metavar="N", help="independent drafts to compare (default: 1)"
    )
    group.add_argument("--editor-model", metavar="MODEL", help="for editor (default: the writer)")
    group.add_argument(
        "--max-reviews", type=int, metavar="N", help="for editor: drafts it reads (default: 2)"
    )
    group.add_argument("--max-debug-rounds", type=int, metavar="N", help="repairs (default: 3)")
    group.add_argument("--no-debug", action="store_true", help="make no repairs")
    shared.add_model(parser)
    group = parser.add_argument_group("the operator")
    group.add_argument("--timeout", metavar="SECONDS", help="for one row (default: 10)")
    group.add_argument("--memory", metavar="SIZE", help="its address space (default: 2GB)")


def run(arguments: argparse.Namespace) -> int:
    with showing_progress() as display:

        def started(task: Task, number: int, tasks: int) -> None:
            display.notice(f"\n[{number}/{tasks}] {cut(task.id, 80)}")

        def finished(result: TaskResult) -> None:
            display.notice(f"{_outcome(result)}: {result.hidden_right} of {result.hidden} right")

        setup = Setup(
            model=arguments.model,
            api_base=arguments.api_base,
            model_options=dict(arguments.model_option),
            timeout=arguments.timeout,
            memory=arguments.memory,
            log=arguments.log,
            listeners=[display],
        )
        settings = Settings(
            workflow=arguments.workflow,
            config={
                "candidates": arguments.candidates,
                "editor_model": arguments.editor_model,
                "max_reviews": arguments.max_reviews,
            },
            need_debug=not arguments.no_debug,
            max_debug_rounds=arguments.max_debug_rounds,
            setup=setup,
            embedding_model=arguments.embedding_model,
        )
        progress = Progress(started, finished)
        job = evaluate(
            arguments.tasks, settings, arguments.task, arguments.out, arguments.resume, progress
        )
        evaluation = wait_for(job)
    results = evaluation.results
    if arguments.json:
        print_json(
            total(results).model_dump()
            | {"conditions": evaluation.conditions.model_dump(), "path": str(evaluation.path)}
            | {"results": [result.model_dump(mode="json") for result in results]}
        )
    else:
        print("\n".join(map(printable, _lines(evaluation))))
    # a model's score is a measurement, but an oracle's is a proof
    return int(settings.is_oracle and not all(r.solved and r.success for r in results))


def _outcome(result: TaskResult) -> str:
    if result.solved:
        return "solved"
    return "overclaimed" if result.overclaimed else "aborted" if result.aborted else "unsolved"


def _lines(evaluation: Evaluation) -> list[str]:
    results, totals = evaluation.results, total(evaluation.results)
    names = [show(result.id, 60)[1:-1] for result in results]
    layout = f"{{:<{max(map(len, ['task', *names]))}}}  {{:<11}}  {{:<12}}" + "  {:>7}" * 5
    titles = ("task", "outcome", "verdict", "1st try", "hidden", "calls", "tokens", "seconds")
    lines = [layout.format(*titles)]
    for name, result in zip(names, results, strict=True):
        usage, right = result.usage, f"{result.hidden_right}/{result.hidden}"
        tokens = usage.input_tokens + usage.cached_tokens + usage.output_tokens
        first = "passed" if result.first_try else "no"
        figures = (first, right, usage.calls, f"{tokens:,}", f"{result.seconds:.1f}")
        lines.append(layout.format(name, _outcome(result), result.verdict, *figures))
        if not result.success and result.error:
            lines.append("    " + cut(result.error.partition("\n")[0], 240))
        elif wrong := result.first_wrong:
            problem = cut(wrong.problem.partition("\n")[0], 240)
            lines.append(f"    hidden case {wrong.number}, {show(wrong.input, 120)}: {problem}")
    aborted = f", {totals.aborted} aborted" if totals.aborted else ""
    return [
        *lines,
        "",
        f"Solved {totals.solved} of {count(totals.tasks, 'task')}, "
        f"{totals.overclaimed} overclaimed{aborted}. "
        f"{totals.success} passed their check, {totals.first_try} at the first try.",
        f"Tokens: {describe_usage(totals.usage.model_dump())}",
        f"Time: {totals.seconds:,.1f} s, {totals.seconds / totals.tasks:,.1f} s a task",
        f"Results: {evaluation.path}",
    ]
