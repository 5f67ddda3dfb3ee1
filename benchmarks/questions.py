"""How soon review asks about a wrong row: python -m benchmarks.questions TASKS.jsonl

The tasks have the form of `opwright eval`, with `samples` and a right `solution`. The wrong
operators are in wrong_operators.yaml. Every second task was left out when the ranking was tuned.
"""

import argparse
import asyncio
import json
import math
import statistics
import sys
import textwrap
from pathlib import Path
from typing import Any

import yaml

from opwright.checking.harness import Harness
from opwright.checking.kinds.review import Review, review
from opwright.checking.kinds.running import Runner
from opwright.checking.matching import same
from opwright.checking.report import with_harness
from opwright.data.examples import Example, read_examples
from opwright.data.readers import read_rows
from opwright.models.chat import Chat
from opwright.operators.contract import METHODS, Row
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program

SOURCE = """import re
from datetime import date, datetime, timedelta, timezone
from opwright import {base}
class Wrong({base}):
    def {method}(self, {argument}):
{body}"""


async def no_model() -> dict[str, Any]:
    raise SystemExit("These operators call no model.")


CHAT = Chat(no_model)


def program_of(body: str, base: str) -> Program:
    argument = "rows" if base == "StreamOperator" else "row"
    body = textwrap.indent(body, " " * 8)
    return Program(SOURCE.format(base=base, method=METHODS[base], argument=argument, body=body))


async def wrong_on(program: Program, solution: Program, inputs: list[list[Row]]) -> list[bool]:
    def work(harness: Harness) -> list[bool]:
        with Runner(harness, program) as ours, Runner(harness, solution) as right:
            pairs = [(ours.whole(rows), right.whole(rows)) for rows in inputs]
        return [bool(got[2]) or not same(wanted[1], got[1]) for got, wanted in pairs]

    return await with_harness(work, program, Limits(), len(inputs), CHAT)


async def reviewed(program: Program, task: dict[str, Any], examples: list[Example]) -> Review:
    records = read_rows(task["samples"])
    return await review(program, Limits(), records, examples, CHAT, target=task["task"])


async def measure(name: str, tasks: list[Any], bodies: dict[str, list[str]], loud: bool) -> bool:
    ranks, unconfirmed, chances = [], [], []
    for task in tasks:
        examples, solution = read_examples(task["examples"]), Program(task["solution"])
        right = await reviewed(solution, task, examples)
        unconfirmed.append(right.kinds - right.confirmed_kinds)
        base, samples = examples[0].base, task["samples"]
        # a stream has no wrong rows of its own, so runs of five rows stand in for them
        width = 5 if base == "StreamOperator" else 1
        rows = [samples[at : at + width] for at in range(0, len(samples), width)]
        for body in bodies[task["id"]]:
            program = program_of(body, base)
            asked = (await reviewed(program, task, examples)).questions
            shown = [q.input if isinstance(q.input, list) else [q.input] for q in asked]
            wrong = await wrong_on(program, solution, [e.rows for e in examples] + rows + shown)
            if any(wrong[: len(examples)]):
                raise SystemExit(f"An operator for {task['id']} misses an example.")
            bad, hits = sum(wrong[len(examples) :][: len(rows)]), wrong[len(examples) + len(rows) :]
            ranks.append(hits.index(True) + 1 if any(hits) else math.inf)
            missed = math.comb(len(rows) - bad, 5) / math.comb(len(rows), 5)
            chances.append((bad / len(rows), 1 - missed))
            print(f"  {task['id']:<36} {bad} wrong, asked at {ranks[-1]}; right: {unconfirmed[-1]}")
            for question, hit in zip(asked, hits, strict=True) if loud else ():
                print(f"     {'WRONG' if hit else 'right'} {question.rows:3} {question.why}")
    first, five = (sum(rank <= most for rank in ranks) / len(ranks) for most in (1, 5))
    random_first, random_five = map(statistics.mean, zip(*chances, strict=True))
    median = statistics.median(unconfirmed)
    print(
        f"{name}: {len(ranks)} operators; first {first:.0%} (random rows {random_first:.0%}, "
        f"target 60%), within five {five:.0%} (random rows {random_five:.0%}, target 90%); "
        f"right operators leave a median of {median:g} kinds (target 6)"
    )
    return first >= 0.6 and five >= 0.9 and median <= 6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--why", action="store_true", help="print each question's reason")
    given = parser.parse_args()
    tasks = [json.loads(line) for line in given.tasks.read_text().splitlines()]
    bodies = yaml.safe_load(Path(__file__).with_name("wrong_operators.yaml").read_text())
    return 0 if asyncio.run(measure("tuned", tasks, bodies, given.why)) else 1


if __name__ == "__main__":
    sys.exit(main())
