"""opwright eval"""

import argparse
from pathlib import Path

from opwright.blocking import wait_for
from opwright.cli import arguments as shared
from opwright.cli.output import print_json
from opwright.cli.setup import add_workflow, set_up, workflow_config
from opwright.commands.workflow_names import WORKFLOWS
from opwright.evaluation.results import TaskResult, totals_of
from opwright.evaluation.running import evaluate
from opwright.evaluation.settings import Settings
from opwright.text import count, cut, describe_usage, first_line, printable, show


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("tasks", metavar="TASKS.jsonl", help="requests, with hidden cases")
    add("--task", action="append", default=[], metavar="ID", help="run only this one; repeatable")
    add("--out", type=Path, metavar="FILE.json", help="the results (default: under OPWRIGHT_HOME)")
    add("--resume", action="store_true", help="skip the tasks that have a result")
    add("--answers", type=int, default=0, metavar="N", help="play a user who answers N questions")
    shared.add_embedding_model(parser)
    shared.add_json(parser)
    add_workflow(parser, [name for name in WORKFLOWS if name != "interactive"])
    shared.add_model(parser)
    shared.add_limits(parser.add_argument_group("the operator"))


def run(arguments: argparse.Namespace) -> int:
    with set_up(arguments) as setup:
        settings = Settings(
            workflow=arguments.workflow,
            config=workflow_config(arguments),
            need_debug=not arguments.no_debug,
            max_debug_rounds=arguments.max_debug_rounds,
            setup=setup,
            embedding_model=arguments.embedding_model,
            answers=arguments.answers,
        )
        job = evaluate(arguments.tasks, settings, arguments.task, arguments.out, arguments.resume)
        evaluation, path = wait_for(job)
    results = evaluation.results
    if arguments.json:
        details = evaluation.model_dump(mode="json", exclude={"version"})
        print_json(totals_of(results) | {"path": str(path)} | details)
    else:
        lines = [*_table(results), "", *_answers(results), *_totals(results), f"Results: {path}"]
        print(printable("\n".join(lines)))
    # a model's score is a measurement, but an oracle's is a proof
    return int(settings.is_oracle and not all(r.solved and r.success for r in results))


def _table(results: list[TaskResult]) -> list[str]:
    names = [show(result.id, 60)[1:-1] for result in results]
    layout = f"{{:<{max(map(len, ['task', *names]))}}}  {{:<11}}  {{:<12}}" + "  {:>7}" * 5
    titles = ("task", "outcome", "verdict", "1st try", "hidden", "calls", "tokens", "seconds")
    lines = [layout.format(*titles)]
    for name, result in zip(names, results, strict=True):
        usage, right = result.usage, f"{result.hidden_right}/{result.hidden}"
        tokens = usage.input_tokens + usage.cached_tokens + usage.output_tokens
        first = "passed" if result.first_try else "no"
        figures = (first, right, usage.calls, f"{tokens:,}", f"{result.seconds:.1f}")
        lines.append(layout.format(name, result.outcome, result.verdict, *figures))
        if result.error and not (result.success and result.first_wrong):
            lines.append("    " + cut(first_line(result.error), 240))
        elif wrong := result.first_wrong:
            problem = cut(first_line(wrong.problem), 240)
            lines.append(f"    hidden case {wrong.number}, {show(wrong.input, 120)}: {problem}")
    return lines


def _answers(results: list[TaskResult]) -> list[str]:
    totals = totals_of(results)
    if "with_answers" not in totals:
        return []
    layout = "{:>7}  {:>6}  {:>11}    {:>22}  {:>11}"
    titles = ("answers", "solved", "overclaimed", "on random rows: solved", "overclaimed")
    lines = [layout.format(*titles)]
    for asked, drawn in zip(totals["with_answers"], totals["with_random_rows"], strict=True):
        figures = [side[name] for side in (asked, drawn) for name in ("solved", "overclaimed")]
        lines.append(layout.format(asked["allowed"], *figures))
    return [*lines, ""]


def _totals(results: list[TaskResult]) -> list[str]:
    totals = totals_of(results)
    aborted = f", {totals['aborted']} aborted" if totals["aborted"] else ""
    return [
        f"Solved {totals['solved']} of {count(len(results), 'task')}, "
        f"{totals['overclaimed']} overclaimed{aborted}. "
        f"{totals['success']} passed their check, {totals['first_try']} at the first try.",
        f"Tokens: {describe_usage(totals['usage'], totals['cost'])}",
        f"Time: {totals['seconds']:,.1f} s, {totals['seconds'] / len(results):,.1f} s a task",
    ]
