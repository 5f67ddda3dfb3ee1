"""`review` beside `apply`, with one odd row among many: python -m benchmarks.review [ROWS]"""

import asyncio
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.questions import CHAT
from opwright.checking.kinds.review import review
from opwright.data.readers import read_rows
from opwright.sandbox.limits import Limits
from opwright.sandbox.worker import Program

TIMES_APPLY, MEGABYTES, ODD = 3.0, 300, "1.299,00"
SOURCE = """import re
from opwright import MapOperator
class Amount(MapOperator):
    def map(self, row):
        found = re.search(r"\\d[\\d,]*(\\.\\d+)?", row["price"])
        return {"amount": float(found[0].replace(",", "")) if found else None}
"""


def make_rows(path: Path, rows: int) -> None:
    chance = random.Random(0)
    with path.open("w") as file:
        for n in range(rows):
            price = ODD if n == rows * 3 // 4 else f"${chance.uniform(1, 3000):,.2f}"
            note = " ".join(chance.choices(["red", "boxed", "spare", "large", "used"], k=20))
            file.write(json.dumps({"id": n, "price": price, "note": note}) + "\n")


def review_file(data: str) -> None:
    found = asyncio.run(review(Program(SOURCE), Limits(), read_rows(data), [], CHAT))
    asked = any(isinstance(q.input, dict) and q.input["price"] == ODD for q in found.questions)
    usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(json.dumps([found.kinds, asked, sum(each.ru_maxrss for each in usage) // 1024]))


def timed(*arguments: str) -> tuple[float, float, bytes]:
    """Seconds by the clock, seconds of CPU with the workers', and what it printed."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.perf_counter() - started, cpu, done.stdout


def main(rows: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["OPWRIGHT_HOME"] = folder
        data, operator = Path(folder, "rows.jsonl"), Path(folder, "amount.py")
        make_rows(data, rows)
        operator.write_text(SOURCE)
        files = ("--data", str(data), "--out", f"{folder}/out.jsonl")
        apply_clock, apply_cpu, _ = timed("-m", "opwright", "apply", str(operator), *files)
        code = f"from benchmarks.review import review_file; review_file({str(data)!r})"
        clock, cpu, printed = timed("-c", code)
    kinds, asked, megabytes = json.loads(printed)
    print(f"apply  {apply_clock:5.1f} s, {apply_cpu:5.1f} s of CPU")
    print(f"review {clock:5.1f} s, {cpu:5.1f} s of CPU: {cpu / apply_cpu:.1f} times (target 3)")
    print(f"{megabytes} MB (target {MEGABYTES}); {kinds} kinds; odd row asked about: {asked}")
    return 0 if cpu <= TIMES_APPLY * apply_cpu and megabytes < MEGABYTES and asked else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000))
