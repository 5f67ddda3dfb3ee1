"""A one-field map over each format: python -m benchmarks.formats [jsonl] [csv] [parquet]"""

import argparse
import compileall
import csv
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.apply import HERE, OPERATORS, make_rows

# the commit of Opwright 0.1
RELEASE = "a7928b7"


class Run(NamedTuple):
    name: str
    # they run side by side
    commands: list[list[str]]
    # the folder that has the `opwright` to run
    root: Path = HERE.parent


def timed(run: Run) -> dict[str, float]:
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    processes = [
        subprocess.Popen(command, cwd=run.root, stdout=subprocess.DEVNULL)
        for command in run.commands
    ]
    if any([process.wait() for process in processes]):  # noqa: C419
        raise SystemExit(f"{run.name} failed")
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return {"wall": wall, "CPU": sum(after[:2]) - sum(before[:2])}


def compare(base: Run, other: Run, clock: str, target: float | None, rounds: int) -> bool:
    """The target is for the median ratio by `clock`."""
    for run in (base, other):
        compileall.compile_dir(run.root / "opwright", quiet=1)
    pairs = [(timed(base), timed(other)) for _ in range(rounds)]
    print(f"{other.name}, over {base.name}")
    met = True
    for name in ("wall", "CPU"):
        first, second = (statistics.median(pair[at][name] for pair in pairs) for at in (0, 1))
        ratio = statistics.median(ours[name] / theirs[name] for theirs, ours in pairs)
        verdict = ""
        if name == clock and target:
            met = ratio <= target
            verdict = f"target {target}: {'met' if met else 'MISSED'}"
        print(f"  {name:<5}{second:6.2f} s over {first:6.2f} s {ratio:6.2f} times   {verdict}")
    return met


def mapping(data: Path, out: str, source: str = OPERATORS["map"], root: Path = HERE.parent) -> Run:
    with tempfile.NamedTemporaryFile("w", suffix=".py", dir=data.parent, delete=False) as operator:
        operator.write(source)
    files = ["--data", str(data), "--out", str(data.with_name(f"out.{out}"))]
    command = [sys.executable, "-m", "opwright", "apply", operator.name, *files, "--workers", "2"]
    name = f"{data.suffix[1:]} to {out}" + ("" if root == HERE.parent else " in 0.1")
    return Run(name, [command], root)


def released(folder: Path) -> Path:
    archive = subprocess.check_output(["git", "archive", RELEASE, "opwright"], cwd=HERE.parent)
    subprocess.run(["tar", "-x", "-C", str(folder)], input=archive, check=True)
    return folder


def json_lines(folder: Path, rows: int, rounds: int) -> bool:
    data, half = make_rows(folder / "rows.jsonl", rows), make_rows(folder / "half", rows // 2)
    loop = [sys.executable, str(HERE / "bare_loop.py"), "map", str(half)]
    bare = Run("two bare loops", [[*loop, str(folder / f"bare{n}")] for n in (1, 2)])
    ours = mapping(data, "jsonl")
    compare(mapping(data, "jsonl", root=released(folder)), ours, "CPU", None, rounds)
    return compare(bare, ours, "wall", 1.1, rounds)


def delimited(folder: Path, rows: int, rounds: int) -> bool:
    """Every other text has a comma, and so is quoted."""
    lines, table = folder / "rows.jsonl", folder / "rows.csv"
    with (
        make_rows(folder / "plain", rows).open() as plain,
        lines.open("w") as line_file,
        table.open("w", newline="") as table_file,
    ):
        writer = csv.writer(table_file)
        for number, row in enumerate(map(json.loads, plain)):
            row["text"] = row["text"].replace(" ", ", ", number % 2)
            line_file.write(json.dumps(row, separators=(",", ":")) + "\n")
            writer.writerows([row.values()] if number else [row, row.values()])
    base = mapping(lines, "jsonl")
    met = [compare(base, mapping(table, out), "CPU", 2, rounds) for out in ("jsonl", "csv")]
    return all(met)


def parquet(folder: Path, rows: int, rounds: int) -> bool:
    """A tenth of the rows, in 30 columns."""
    data, numbers = folder / "rows.parquet", range(rows // 10)
    with make_rows(folder / "plain", len(numbers)).open() as plain:
        table = pa.Table.from_pylist(list(map(json.loads, plain)))
    for n in range(5):
        for name, column in {
            "count": pa.array(i * (n + 3) % 10_007 for i in numbers),
            "share": pa.array(i / (n + 7) for i in numbers),
            "label": pa.array(f"label {i % (10 * n + 5)}" for i in numbers),
            "at": pa.array((1_700_000_000_000 + i * 977 for i in numbers), pa.timestamp("ms")),
            "price": pa.array((Decimal(i % 9999) / 100 for i in numbers), pa.decimal128(9, 2)),
        }.items():
            table = table.append_column(f"{name}{n}", column)
    pq.write_table(table, data)
    old = mapping(data, "parquet", root=released(folder))
    met = compare(old, mapping(data, "parquet"), "wall", 0.5, rounds)
    # this one may read any field, so all are converted
    whole = mapping(data, "parquet", OPERATORS["map"].replace("row['text']", "dict(row)['text']"))
    compare(old, whole._replace(name="the same on whole rows"), "wall", None, rounds)
    return met


def main() -> int:
    formats = {"jsonl": json_lines, "csv": delimited, "parquet": parquet}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=[*formats])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    met = True
    for name in arguments.formats:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["OPWRIGHT_HOME"] = folder
            met &= formats[name](Path(folder), arguments.rows, arguments.rounds)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
