"""A job of ten row steps against the same code in one operator, and the job run again."""

import argparse
import json
import os
import sys
import tempfile
import textwrap
from pathlib import Path

from benchmarks.timing import compare, seconds_for

TARGET, ROUNDS = 1.2, 5
# the field that each step makes, and how
STEPS = {
    "name": '" ".join(row["name"].split()).title()',
    "email": 'row["email"].strip().lower()',
    "domain": 'row["email"].partition("@")[2]',
    "phone": 're.sub(r"\\D", "", row["phone"])',
    "amount": 'float(row["price"].replace("$", "").replace(",", ""))',
    "total": 'round(row["amount"] * row["quantity"], 2)',
    "weekday": 'date.fromisoformat(row["day"]).strftime("%A")',
    "words": 'len(row["note"].split())',
    "has_link": 'bool(re.search(r"https?://", row["note"]))',
    "key": 'sha1(row["email"].encode()).hexdigest()',
}
_TOP = """import re
from datetime import date
from hashlib import sha1

from opwright import MapOperator


class Step(MapOperator):
    def map(self, row):
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _set_up(folder, rows)
        os.environ["OPWRIGHT_HOME"] = str(folder / "home")
        one, job = _apply(folder, "one.py"), _apply(folder, "job.yaml")
        print(f"{rows:,} rows")
        met = compare(("one operator", one), {"ten steps": ([*job, "--fresh"], TARGET)}, ROUNDS)
        print(f"The job again, unchanged: {seconds_for(job):.1f} s")
        assert (folder / "one.jsonl").read_bytes() == (folder / "job.jsonl").read_bytes()
    return int(not met)


def _set_up(folder: Path, rows: int) -> None:
    def save(name: str, body: str) -> None:
        (folder / name).write_text(_TOP + textwrap.indent(body, " " * 8) + "\n")

    for field, code in STEPS.items():
        save(f"add_{field}.py", f'return {{"{field}": {code}}}')
    save(
        "one.py",
        "".join(f'row["{field}"] = {code}\n' for field, code in STEPS.items()) + "return {}",
    )
    job = {"version": 1, "steps": [{"use": f"add_{field}.py"} for field in STEPS]}
    (folder / "job.yaml").write_text(json.dumps(job))
    with (folder / "rows.jsonl").open("w") as file:
        for number in range(rows):
            row = {
                "name": f"customer  number {number}",
                "email": f" User{number}@Example.com",
                "phone": f"+1 (555) 010-{number % 10_000:04}",
                "price": f"${number % 5000:,}.25",
                "quantity": number % 7,
                "day": f"2024-03-{number % 28 + 1:02}",
                "note": "Left at the door, as the customer asked. " * 3,
            }
            file.write(json.dumps(row) + "\n")


def _apply(folder: Path, name: str) -> list[str]:
    file = folder / name
    files = ["--data", str(folder / "rows.jsonl"), "--out", str(file.with_suffix(".jsonl"))]
    return [sys.executable, "-m", "opwright", "apply", str(file), *files]


if __name__ == "__main__":
    sys.exit(main())
