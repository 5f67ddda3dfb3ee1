"""The CPU time of `check` beside `apply`, on the same rows: python -m benchmarks.check"""

import compileall
import csv
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import opwright
from benchmarks.apply import make_rows

ROWS, ROUNDS, TARGET = 200_000, 3, 1.0


def cpu_seconds(*arguments: str) -> float:
    """Of the command and its workers together."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "opwright", *arguments]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def make_data(folder: Path) -> dict[Path, str]:
    """Each file, with the path to its text."""
    flat, chats, table = folder / "flat.jsonl", folder / "chats.jsonl", folder / "table.csv"
    rows = [json.loads(line) for line in make_rows(flat, ROWS).read_text().splitlines()]
    with chats.open("w") as file:
        for row in rows:
            turns = [("user", row["text"][:60]), ("assistant", row["text"])]
            messages = [{"role": role, "content": content} for role, content in turns]
            chat = {"id": row["id"], "messages": messages, "meta": {"lang": row["lang"]}}
            file.write(json.dumps(chat) + "\n")
    with table.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return {flat: "text", chats: "messages[].content", table: "text"}


def main() -> int:
    compileall.compile_dir(Path(opwright.__file__).parent, quiet=1)
    met = True
    with tempfile.TemporaryDirectory() as folder:
        os.environ["OPWRIGHT_HOME"] = folder
        for data, key in make_data(Path(folder)).items():
            job = (
                "tidy_whitespace",
                "--set",
                f"input_key={key}",
                "--set",
                "output_key=tidy",
                "--data",
                str(data),
            )
            out = ("--out", f"{folder}/out.jsonl")
            runs = [
                (cpu_seconds("check", *job), cpu_seconds("apply", *job, *out))
                for _ in range(ROUNDS)
            ]
            check, apply = map(statistics.median, zip(*runs, strict=True))
            ratio = statistics.median(first / second for first, second in runs)
            print(
                f"{data.name:<12} check {check:5.2f} s, apply {apply:5.2f} s: {ratio:.2f} times   "
                f"target {TARGET}: {'met' if ratio <= TARGET else 'MISSED'}"
            )
            met &= ratio <= TARGET
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
