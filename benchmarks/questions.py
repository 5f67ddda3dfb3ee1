"""How soon review asks about a wrong row: python -m benchmarks.questions TASKS

TASKS is held_out.yaml or odd_rows.yaml. Or it is JSON Lines in the form of `opwright eval`, with
`samples` and a right `solution`, whose wrong operators are in wrong_operators.yaml.
"""

import argparse
import asyncio
import json
import math
import random
import re
import statistics
import sys
import textwrap
from dataclasses import dataclass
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

HERE, ROWS = Path(__file__).parent, 60
SOURCE = """import re
from datetime import date, datetime, timedelta, timezone
from opwright import {base}
class Job({base}):
    def {method}(self, {argument}):
{body}"""


async def no_model() -> dict[str, Any]:
    raise SystemExit("These operators call no model.")


CHAT = Chat(no_model)


@dataclass
class Task:
    name: str
    request: str
    rows: list[Row]
    examples: list[Example]
    right: Program
    wrong: list[Program]


def program_of(body: str, base: str) -> Program:
    argument = "rows" if base == "StreamOperator" else "row"
    body = textwrap.indent(body, " " * 8)
    return Program(SOURCE.format(base=base, method=METHODS[base], argument=argument, body=body))


async def outputs(program: Program, inputs: list[list[Row]]) -> list[Any]:
    def work(harness: Harness) -> list[Any]:
        with Runner(harness, program, with_probes=False) as runner:
            return [None if fault else rows for _, rows, fault in map(runner.whole, inputs)]

    return await with_harness(work, program, Limits(), len(inputs), CHAT)


def given_task(task: dict[str, Any], bodies: list[str]) -> Task:
    examples = read_examples(task["examples"])
    wrong = [program_of(body, examples[0].base) for body in bodies]
    return Task(
        task["id"], task["task"], task["samples"], examples, Program(task["solution"]), wrong
    )


async def made_task(name: str, task: dict[str, Any]) -> Task:
    chance, base = random.Random(name), task["base"]

    def pick(found: re.Match[str]) -> str:
        if span := re.fullmatch(r"(\d+)-(\d+)", found[1]):
            return str(chance.randint(int(span[1]), int(span[2])))
        return chance.choice(found[1].split("|"))

    rows = [json.loads(re.sub("<(.*?)>", pick, task["usual"])) for _ in range(ROWS)]
    odd = [(field, value) for field, values in task["odd"].items() for value in values]
    for at, (field, value) in zip(chance.sample(range(8, ROWS), len(odd)), odd, strict=True):
        rows[at][field] = value
    right, *wrong = (program_of(body, base) for body in [task["right"], *task["wrong"]])
    if base == "StreamOperator":
        inputs = [rows[:4], rows[4:8]]
    else:
        inputs = [[row] for row in task.get("examples", rows[:2])]
    examples = []
    for given, made in zip(inputs, await outputs(right, inputs), strict=True):
        forms = {"MapOperator": made and made[0], "FilterOperator": bool(made)}
        shown = given if base == "StreamOperator" else given[0]
        examples.append(Example(input=shown, output=forms.get(base, made)))
    return Task(name, task["request"], rows, examples, right, wrong)


async def reviewed(program: Program, task: Task) -> Review:
    records = read_rows(task.rows)
    return await review(program, Limits(), records, task.examples, CHAT, target=task.request)


async def measure(tasks: list[Task], loud: bool) -> bool:
    ranks, unconfirmed, chances = [], [], []
    for task in tasks:
        right = await reviewed(task.right, task)
        unconfirmed.append(right.kinds - right.confirmed_kinds)
        # a stream has no wrong rows of its own, so runs of five rows stand in for them
        width = 5 if task.examples[0].base == "StreamOperator" else 1
        rows = [task.rows[at : at + width] for at in range(0, len(task.rows), width)]
        known = [example.rows for example in task.examples]
        for program in task.wrong:
            asked = (await reviewed(program, task)).questions
            shown = [q.input if isinstance(q.input, list) else [q.input] for q in asked]
            wanted, got = [await outputs(p, known + rows + shown) for p in (task.right, program)]
            wrong = [not same(*pair) for pair in zip(wanted, got, strict=True)]
            bad, hits = sum(wrong[len(known) :][: len(rows)]), wrong[len(known) + len(rows) :]
            if any(wrong[: len(known)]) or bad > 3:
                raise SystemExit(f"An operator for {task.name} misses an example or over 3 rows.")
            ranks.append(hits.index(True) + 1 if any(hits) else math.inf)
            missed = math.comb(len(rows) - bad, 5) / math.comb(len(rows), 5)
            chances.append((bad / len(rows), 1 - missed))
            print(f"  {task.name:<36} {bad} wrong, asked at {ranks[-1]}; right: {unconfirmed[-1]}")
            for question, hit in zip(asked, hits, strict=True) if loud else ():
                print(f"     {'WRONG' if hit else 'right'} {question.rows:3} {question.why}")
    first, five = (sum(rank <= most for rank in ranks) / len(ranks) for most in (1, 5))
    random_first, random_five = map(statistics.mean, zip(*chances, strict=True))
    median = statistics.median(unconfirmed)
    print(
        f"{len(ranks)} operators; first {first:.0%} (random rows {random_first:.0%}, "
        f"target 60%), within five {five:.0%} (random rows {random_five:.0%}, target 90%); "
        f"right operators leave a median of {median:g} kinds (target 6)"
    )
    return first >= 0.6 and five >= 0.9 and median <= 6


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--why", action="store_true", help="print each question's reason")
    given = parser.parse_args()
    if given.tasks.suffix == ".jsonl":
        bodies = yaml.safe_load((HERE / "wrong_operators.yaml").read_text())
        lines = map(json.loads, given.tasks.read_text().splitlines())
        tasks = [given_task(task, bodies[task["id"]]) for task in lines]
    else:
        written = yaml.safe_load(given.tasks.read_text())
        tasks = [await made_task(name, task) for name, task in written.items()]
    return 0 if await measure(tasks, given.why) else 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
