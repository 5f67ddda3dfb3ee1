"""`review` beside `apply`, with one odd row: python -m benchmarks.review [ROWS] [JOB]..."""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.questions import program_of
from opwright.operators.contract import Row

TIMES_APPLY, MEGABYTES, ROUNDS = 3.0, 300, 5
WORDS = ["red", "boxed,", "spare", "Large", "used.", "it", "a", "(new)", "for", "42"]
TEXTS = [" ".join(random.Random(n).choices(WORDS, k=5 + n % 31)) for n in range(20_000)]
AMOUNT = """found = re.search(r"\\d[\\d,]*(\\.\\d+)?", row["price"])
return {"amount": float(found[0].replace(",", "")) if found else None}"""
FIRST = """seen = set()
for row in rows:
    if (email := row["email"].lower()) not in seen:
        seen.add(email)
        yield row"""
TURNS = 'return {"turns": sum(turn["role"] == "user" for turn in row["chat"] if turn["content"])}'
JOBS = {
    "map": program_of(AMOUNT, "MapOperator"),
    "filter": program_of('return len(row["note"].split()) >= 10', "FilterOperator"),
    "stream": program_of(FIRST, "StreamOperator"),
    "chat": program_of(TURNS, "MapOperator"),
}
ODD = {"price": "1.299,00", "note": " ", "email": "a@b.org ", "chat": []}
# the command line, and then the peak kilobytes of its process and of its worker together. A worker
# counts only once its fork server has ended, at exit
WITH_MEMORY = """import atexit, resource, sys
def tell():
    usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(sum(each.ru_maxrss for each in usage), file=sys.stderr)
atexit.register(tell)
from opwright.cli.main import main
sys.exit(main())"""


def make_row(n: int, job: str, chance: random.Random) -> Row:
    if job == "chat":
        roles = ["user", "assistant"] * chance.randint(1, 3)
        return {
            "id": n,
            "chat": [{"role": role, "content": chance.choice(TEXTS)} for role in roles],
        }
    price, email = f"${chance.uniform(1, 3000):,.2f}", f"user{chance.randrange(10**5)}@example.org"
    return {"id": n, "price": price, "email": email, "note": chance.choice(TEXTS)}


class Timing(NamedTuple):
    clock: float
    # with its workers'
    cpu: float
    process: subprocess.CompletedProcess[bytes]


def timed(*arguments: str) -> Timing:
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Timing(time.perf_counter() - started, cpu, done)


def measure(job: str, rows: int) -> bool:
    odd_line, chance = rows * 3 // 4, random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["OPWRIGHT_HOME"] = folder
        data, operator = Path(folder, "rows.jsonl"), Path(folder, "job.py")
        with data.open("w") as file:
            for n in range(1, rows + 1):
                row = make_row(n, job, chance) | (ODD if n == odd_line else {})
                file.write(json.dumps(row) + "\n")
        operator.write_text(JOBS[job].source)
        given, out = (str(operator), "--data", str(data)), f"{folder}/out.jsonl"
        applies, reviews = [], []
        # in turns, since single timings vary by half
        for _ in range(ROUNDS):
            applies.append(timed("-m", "opwright", "apply", *given, "--out", out))
            reviews.append(timed("-c", WITH_MEMORY, "review", *given, "--json"))
    pairs = list(zip(reviews, applies, strict=True))
    by_cpu = median(ours.cpu / base.cpu for ours, base in pairs)
    by_clock = median(ours.clock / base.clock for ours, base in pairs)
    done = reviews[-1].process
    found, megabytes = json.loads(done.stdout), int(done.stderr.split()[-1]) // 1024
    asked = any(question["line"] == odd_line for question in found["questions"])
    print(
        f"{job:<7} CPU {median(run.cpu for run in reviews):5.1f} s to apply's "
        f"{median(run.cpu for run in applies):4.1f}: {by_cpu:.1f} times (target {TIMES_APPLY:g}); "
        f"{by_clock:.1f} by the clock; {megabytes} MB (target {MEGABYTES}); "
        f"{found['kinds']} kinds; odd row asked about: {asked}"
    )
    return by_cpu <= TIMES_APPLY and megabytes < MEGABYTES and asked


if __name__ == "__main__":
    size = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    met = [measure(job, size) for job in sys.argv[2:] or JOBS]
    sys.exit(0 if all(met) else 1)
